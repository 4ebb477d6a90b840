# The defaults, in ROS's parameter file format. To change some, put just those in a file of your
# own and pass it as `--config FILE` or `config:=FILE`. `girsdf parameters` explains each.

/**/eye_tracker:
  ros__parameters:
    source: pupil
    loop: false
    transport: udp
    scene_camera: ""
    live: false
    offset_x_deg: 0.0
    offset_y_deg: 0.0
    image_size: 416
    zoom: 2.0
    wait_for_graph: false
    awaited: gaze_alignment gaze_map gaze_yolo fusion manipulator
    compress: false
    graph_id: ""

/**/gaze_alignment:
  ros__parameters:
    window_s: 0.6  # the paper's 18 frames

/**/gaze_map:
  ros__parameters:
    sigma_deg: 1.87  # the paper's 25 px on a Pupil Invisible
    size: 416

/**/gaze_yolo:
  ros__parameters:
    model: pretrained
    detector: detr-r50
    segmenter: none
    device: auto
    targets: ""
    preload: true
    min_score: 0.5
    detect_period_s: 0.25
    gaze_error_deg: 3.0
    recency_s: 0.5
    memory_s: 1.3
    steady_deg: 2.5
    grasp_dwell_s: 0.8
    look_s: 0.6
    emd_thresholds: ""
    dispersion_deg: 3.0  # the GazeEMD paper's
    look_exit_s: 0.283  # the GazeEMD paper's 17 samples at 60 Hz

/**/fusion:
  ros__parameters:
    fusion: hmm
    window_s: 0.15  # the paper's 5 frames
    commit_s: 2.0
    blink_s: 0.35
    stale_s: 0.3
    max_delay_s: 1.0

/**/locator:
  ros__parameters:
    layout: ""
    gaze_error_deg: 3.0

/**/manipulator:
  ros__parameters:
    arm: none
    graph_id: ""
    graspable: apple, banana, bottle, box, can, cup, orange, sports ball
    confirm: auto
    confirm_within_s: 4.0
    confirm_look_s: 0.5
    stop_look_s: 0.15
    allow_replay: false
    max_uncertainty_m: 0.03
    stale_s: 0.3
    gaze_lost_s: 0.6  # longer than a blink
    grasp_timeout_s: 60.0

/**/arm_server:
  ros__parameters:
    description: sim
    graph_id: ""
    heartbeat_s: 0.3
    joint_states_s: 0.25

/**/sim_arm:
  ros__parameters:
    poses: ""

/**/viewer:
  ros__parameters:
    view: false
    address: 127.0.0.1
    port: 8765
