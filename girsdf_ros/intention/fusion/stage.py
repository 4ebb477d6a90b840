"""One intention for each frame's scores."""

from girsdf_ros.core.config.settings import FusionSettings
from girsdf_ros.core.records import Action, FrameInfo, Intention, SceneObject, ScoredObjects
from girsdf_ros.intention.fusion.commit import CommitRule
from girsdf_ros.intention.fusion.fusers import FUSERS
from girsdf_ros.intention.fusion.recurrent import RecurrentFuser


class Fusion:
    def __init__(self, settings: FusionSettings, first_commit_id: int = 1) -> None:
        self._settings = settings
        self._commit = CommitRule(settings, first_commit_id)
        self._reset()

    def _reset(self) -> None:
        name = self._settings.fusion
        self._fuse = FUSERS[name](self._settings) if name in FUSERS else RecurrentFuser(name)
        self._commit.reset()
        self._previous: FrameInfo | None = None
        self._observed: tuple[SceneObject, ...] = ()
        self._gaze_lost_s = 0.0

    def interrupt(self) -> None:
        """Ends any commit and restarts the count. Call it when input has stalled."""
        self._commit.interrupt()

    def step(self, scored: ScoredObjects) -> Intention:
        info = scored.info
        if not info.follows(self._previous):
            self._reset()
        elapsed_s = info.time - (self._previous or info).time
        self._previous = info

        # Scores mean nothing during a blink, so the last ones from before it are used.
        self._gaze_lost_s = 0.0 if scored.gaze_fresh else self._gaze_lost_s + elapsed_s
        blinking = not scored.gaze_fresh and self._gaze_lost_s <= self._settings.blink_s
        if not blinking:
            self._observed = scored.objects

        belief = self._fuse(info.time, self._observed)
        target = next((o for o in scored.objects if belief and o.id == belief.target_id), None)
        if belief is None or target is None:
            self._commit.step(scored, None, elapsed_s)
            return Intention(info.time, live=info.live)
        grasp = belief.p_grasp > 0.5
        commit_id, progress = self._commit.step(scored, target if grasp else None, elapsed_s)
        return Intention(
            time=info.time,
            object_id=target.id,
            label=target.label,
            box=target.box,
            action=Action.GRASP if grasp else Action.VIEW,
            p_target=belief.p_target,
            p_grasp=belief.p_grasp,
            commit_id=commit_id,
            commit_progress=progress,
            live=info.live,
        )
