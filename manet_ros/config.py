"""Every setting, with its default, bounds and meaning. Options and parameters come from here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

T = TypeVar("T")
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)

MODALITIES = ("rgb", "thermal")
TOPICS = {"rgb": "camera/rgb/image_raw", "thermal": "camera/thermal/image_raw"}
Preset = Literal["auto", "realtime", "paper"]
Weights = tuple[float, float, float, float, float, float, float]
Ablation = Literal["none", "no-ma", "no-ia", "no-ga", "no-head", "no-weights"]


def rgb_first(modalities: Iterable[str]) -> tuple[str, ...]:
    """Boxes are in the first camera's pixels."""
    return tuple(sorted(modalities, key=lambda name: name != "rgb"))


def setting(default: T, description: str, low: float | None = None, high: float | None = None) -> T:
    return Field(default=default, description=description, ge=low, le=high)


def build(kind: type[T], values: Mapping[str, Any]) -> T:
    """Settings from a user's values, with a one-line error for the first wrong one."""
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"])) or "settings"
        if problem["type"] == "unexpected_keyword_argument":
            raise ValueError(f"there is no setting {name!r}") from None
        if problem["type"] == "missing":
            raise ValueError(f"{name} is missing") from None
        raise ValueError(f"{name}: {problem['msg']}, not {problem['input']!r}") from None


def describe(kind: type) -> dict[str, dict[str, Any]]:
    """Each setting's JSON schema: type, default, description, and bounds or choices."""
    return dict(TypeAdapter(kind).json_schema()["properties"])


@dataclass(frozen=True, config=STRICT)
class ModelOptions:
    preset: Preset = setting("auto", "Network and loop; auto is that of the weights, or realtime")
    weights: str = setting("", "File or folder; empty for the shipped model; imagenet; mobilenet")
    device: str = setting("auto", "cpu, cuda or cuda:N; auto takes CUDA when present")
    seed: int = setting(0, "Seed of every random draw", 0, 2**31 - 1)


@dataclass(frozen=True, config=STRICT)
class CameraOptions:
    calibration: str = setting("", "File from manet register; empty for cameras that are aligned")
    thermal_low: float = setting(
        0.0, "Raw thermal value shown as black; not for 8 bits", -1e12, 1e12
    )
    thermal_high: float = setting(
        0.0, "As white; if they are equal, both follow the scene", -1e12, 1e12
    )
    thermal_top_rows: int = setting(
        -1, "Telemetry rows above the picture; -1 goes by its size", -1, 64
    )
    thermal_bottom_rows: int = setting(-1, "Telemetry rows below it, likewise", -1, 64)


@dataclass(frozen=True, config=STRICT)
class TrackerOptions(CameraOptions, ModelOptions):
    ablation: Ablation = setting("none", "Part to leave out, as in the paper's section 5.4")


@dataclass(frozen=True, config=STRICT)
class Topics:
    rgb_topic: str = setting(TOPICS["rgb"], "Colour images; none without that camera")
    thermal_topic: str = setting(TOPICS["thermal"], "Thermal images; none without that camera")


@dataclass(frozen=True, config=STRICT)
class StreamSettings(Topics):
    rgb_encoding: str = setting("", "Overrules the encoding that the colour images name")
    thermal_encoding: str = setting("", "Overrules the encoding that the thermal images name")
    pairing: Literal["auto", "stamps", "arrival"] = setting(
        "auto", "Pair images by; auto takes the stamps unless their clocks disagree"
    )
    thermal_offset: float = setting(0.0, "Seconds added to the thermal stamps", -1e10, 1e10)


@dataclass(frozen=True, config=STRICT)
class NodeSettings(StreamSettings, TrackerOptions):
    reliability: Literal["auto", "reliable", "best_effort"] = setting(
        "auto", "QoS of the image subscriptions; auto follows each publisher"
    )
    history: int = setting(60, "Frames kept, so that a box may be drawn on a past one", 1, 1000)
    stale_after: float = setting(0.5, "Seconds without an image before STALE", 0.05, 3600)
    threads: int = setting(2, "CPU threads of the tracker", 1, 256)


@dataclass(frozen=True, config=STRICT)
class ReplaySettings(Topics):
    source: str = setting("", "Sequence folder, video or bag; empty for the generated scene")
    box: str = setting("", "First box as x,y,w,h; empty for the source's own")
    speed: float = setting(1.0, "Playback speed; 1 is as recorded", 0.001, 100)
    out: str = setting("", "File for the boxes that arrive, a line per frame")
    video: str = setting("", "File for a video of the overlay")
    echo: int = setting(0, "Print every Nth target that arrives; 0 prints none", 0, 10**6)
    patience: float = setting(300.0, "Seconds to wait for the tracker to start", 0.1, 3600)


def camera_topics(settings: Topics) -> dict[str, str]:
    """The topic of each camera in use."""
    topics = {"rgb": settings.rgb_topic, "thermal": settings.thermal_topic}
    if used := {name: topic for name, topic in topics.items() if topic not in ("", "none")}:
        return used
    raise ValueError("rgb_topic and thermal_topic cannot both be none")


@dataclass(frozen=True, config=STRICT)
class TrainSettings(ModelOptions):
    data: tuple[str, ...] = setting((), "Sequences, folders of sequences and folders of stills")
    validation: tuple[str, ...] = setting((), "Sequences to track before, during and after")
    out: str = setting("runs/manet", "Folder of the run; an unfinished run in it is resumed")
    modalities: tuple[str, ...] = setting(MODALITIES, "Cameras of the model, one adapter each")
    random_start: bool = setting(False, "Start from random weights instead of pretrained ones")
    joint_batches: int = setting(0, "Batches of the joint stage; realtime only", 0, 10**9)
    joint_rate: float = setting(2e-3, "Learning rate of the box head, joint stage", 0, 1)
    joint_conv_rate: float = setting(5e-4, "Learning rate of the GA, joint stage", 0, 1)
    ga_epochs: int = setting(-1, "Epochs of the GA stage; -1 goes by the start", -1, 10**6)
    ga_conv_rate: float = setting(1e-4, "Learning rate of the convolutions, GA stage", 0, 1)
    ga_fc_rate: float = setting(1e-3, "Learning rate of the FC layers, GA stage", 0, 1)
    ma_epochs: int = setting(-1, "Epochs of the MA stage; -1 goes by the start", -1, 10**6)
    ma_conv_rate: float = setting(1e-4, "Learning rate of the convolutions, MA stage", 0, 1)
    ma_fc_rate: float = setting(5e-4, "Learning rate of the FC layers, MA stage", 0, 1)
    head_batches: int = setting(-1, "Batches of the head stage; -1 goes by the start", -1, 10**9)
    head_rate: float = setting(-1.0, "The box head's rate in it; -1 goes by the start", -1, 1)
    head_conv_rate: float = setting(1e-5, "Learning rate of the MAs, head stage; 0 is faster", 0, 1)
    batch_clips: int = setting(9, "Clips of four frames in a batch, joint and head stages", 1, 1024)
    batch_frames: int = setting(8, "Frames in a batch, all of one sequence", 1, 256)
    frame_positives: int = setting(4, "Positive samples of each frame", 1, 256)
    frame_negatives: int = setting(12, "Negative samples of each frame", 1, 1024)
    stills_per_epoch: int = setting(50, "Objects drawn from the stills in each epoch", 1, 10**6)
    workers: int = setting(2, "Loader processes of each trainer process", 0, 256)
    save_every: int = setting(100, "Steps between the states that a run resumes from", 1, 10**9)
    validate_every: int = setting(2000, "Steps between validations", 1, 10**9)
    validation_frames: int = setting(300, "Frames tracked of each validation sequence", 2, 10**9)


@dataclass(frozen=True, config=STRICT)
class LoopSettings:
    """The numbers of the tracking loop. The defaults are the paper's, or else its authors' code's.

    Checkpoints store them, so a new one needs a default that keeps the old behaviour.
    """

    candidates: int = setting(256, "Gaussian candidates a frame", 1, 4096)
    fine_candidates: int = setting(0, "Further candidates close to the best", 0, 4096)
    best: int = setting(1, "Top candidates that are averaged", 1, 64)
    spread: float = setting(0.6, "Reach of the candidates, in target sizes", 0, 10)
    spread_after_miss: float = setting(1.5, "The same after a frame without the target", 0, 10)
    scale_step: float = setting(1.05, "Largest change of size in a frame", 1, 2)
    squareness: float = setting(1.0, "1 reaches equally far both ways; 0 follows the box", 0, 1)
    lost_after: int = setting(10, "Missed frames in a row that turn UNCERTAIN into LOST", 1, 10**6)
    follow_above: float = setting(0.5, "Confidence above which the best box is followed", 0, 0.5)
    follow_jump_above: float = setting(1.0, "The same for a box far off course", 0, 1)
    learn_above: float = setting(0.5, "Confidence above which the target is learned", 0.5, 1)
    jump_above: float = setting(0.5, "Confidence needed by a box far off course", 0.5, 1)
    regain_above: float = setting(0.5, "Confidence that ends LOST among look-alikes", 0.5, 1)
    regain_sightings: int = setting(2, "Sightings in a row that end a search", 1, 100)
    follow_motion: bool = setting(False, "Predict by the target's speed and the camera's turning")
    growth_rate: float = setting(0.0, "Share of a change of size that is expected to recur", 0, 1)

    # Of the box head, which takes the place of the Gaussian candidates and the regression.
    instance_weight: float = setting(0.4, "Weight of the IA's score beside the head's", 0, 10)
    polish_weight: float = setting(0.5, "Weight of the IA's score in placing the edges", 0, 10)
    distance_penalty: float = setting(3.0, "Score lost a squared target size off course", 0, 100)
    size_penalty: float = setting(1.0, "A change of size costs so many times that", 0, 100)
    size_rate: float = setting(0.5, "Share of a change of size that is believed at once", 0, 1)
    size_doubt: float = setting(0.5, "Share of a small change from the first size left out", 0, 1)
    camera_contrast: float = setting(1.0, "A camera counts by its sight to this power", 0, 10)
    template_interval: int = setting(20, "Confident frames between renewed templates", 1, 10**6)
    clear_interval: int = setting(10**6, "The same while the target is in clear view", 1, 10**6)
    template_rate: float = setting(1.0, "Share of the recent template that is renewed", 0, 1)
    template_views: int = setting(1, "Looks at the first frame that templates start from", 1, 6)
    template_ageing: float = setting(0.0, "Share of that start that later sightings replace", 0, 1)
    close_above: float = setting(1.0, "Confidence above which a close look will do", 0, 1)
    rivals: int = setting(0, "Of the IA's negatives, so many are the head's runners-up", 0, 1000)
    evidence_weights: Weights = setting(
        (0.0, 0.4, 0.5, 0.12, -0.4, -1.4, -5.0), "Logistic weights from evidence to confidence"
    )
    weights_after_miss: Weights | None = setting(None, "Others, for when identity is in doubt")

    first_views: int = setting(1, "Shifted looks at the first frame", 1, 64)
    first_positives: int = setting(500, "Positive samples of the first frame", 64, 10**4)
    first_negatives: int = setting(5000, "Negative samples of the first frame", 128, 10**5)
    first_iterations: int = setting(30, "Learning steps on the first frame", 1, 1000)
    first_rate: float = setting(1e-4, "Their learning rate for FC4-5", 0, 1)
    regression_samples: int = setting(1000, "Samples that fit the box regression", 64, 10**4)
    ridge: float = setting(1000.0, "Its regularisation", 1e-6, 1e9)

    positive_overlap: float = setting(0.7, "A positive overlaps the target by more", 0.5, 0.9)
    first_negative_overlap: float = setting(0.5, "A first-frame negative, by less", 0.1, 0.7)
    negative_overlap: float = setting(0.3, "A later negative, by less", 0.1, 0.7)
    positives: int = setting(50, "Positive samples of each later frame", 1, 1000)
    negatives: int = setting(200, "Negative samples of each later frame", 1, 1000)
    short_memory: int = setting(20, "Frames of negatives, and of short-term positives", 1, 1000)
    long_memory: int = setting(100, "Frames of long-term positives", 1, 1000)
    sample_interval: int = setting(1, "Frames between those that samples are taken of", 1, 1000)
    update_interval: int = setting(10, "Frames between long-term updates", 1, 1000)
    update_iterations: int = setting(15, "Learning steps of an update", 1, 1000)
    update_rate: float = setting(2e-4, "Their learning rate for FC4-5", 0, 1)
    update_after_miss: bool = setting(True, "Make a short-term update when the target is missed")

    optimizer: Literal["sgd", "adamw"] = setting("sgd", "Online optimiser")
    fc6_rate_factor: float = setting(10.0, "FC6 learns this many times faster", 0, 1000)
    batch_positives: int = setting(32, "Positives in a step", 1, 1024)
    batch_negatives: int = setting(96, "Hard negatives in a step", 1, 1024)
    negative_pool: int = setting(1024, "Negatives that they are the hardest of", 1, 10**4)
    modality_dropout: float = setting(0.0, "Share of samples learned without one camera", 0, 1)


PAPER = LoopSettings()
REALTIME = replace(
    PAPER,
    candidates=192,
    fine_candidates=64,
    best=5,
    spread=0.8,
    spread_after_miss=1.2,
    squareness=0.5,
    follow_above=0.1,
    follow_jump_above=0.5,
    learn_above=0.75,
    jump_above=0.88,
    regain_above=0.92,
    follow_motion=True,
    growth_rate=0.2,
    instance_weight=0.3,
    polish_weight=0.0,
    size_penalty=0.5,
    size_doubt=0.25,
    camera_contrast=2.0,
    template_interval=10,
    clear_interval=2,
    template_rate=0.4,
    template_views=6,
    template_ageing=0.5,
    close_above=0.8,
    rivals=16,
    weights_after_miss=(0.0, 0.4, 0.2, 0.2, -0.4, -1.4, -5.0),
    update_after_miss=False,
    first_views=2,
    first_positives=128,
    first_negatives=512,
    first_iterations=12,
    first_rate=2e-3,
    regression_samples=512,
    positives=16,
    negatives=64,
    sample_interval=4,
    update_interval=4,
    update_iterations=1,
    update_rate=6e-4,
    optimizer="adamw",
    fc6_rate_factor=1.0,
    negative_pool=192,
    modality_dropout=0.25,
)
PRESETS = {"realtime": REALTIME, "paper": PAPER}
