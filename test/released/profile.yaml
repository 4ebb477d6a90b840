girsdf_profile: 1
subject: P1
offset_x_deg: -4.11
offset_y_deg: 1.51
gaze_error_deg: 1.0
steady_deg: 0.56
grasp_dwell_s: 2.43
emd_thresholds: cup=2.84
