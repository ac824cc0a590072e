"""/diagnostics, and the log lines that say why nothing, or less than everything, is coming out."""

import time
from collections import deque
from statistics import median

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from manet_ros.data.pairing import LONGEST_DELAY, Pair
from manet_ros.ros.cameras import Cameras
from manet_ros.ros.mailbox import Mailbox
from manet_ros.ros.parameters import every

PERIOD = 1.0
REPEAT_AFTER = 15.0
"""Seconds between log lines about one cause."""


class Health:
    def __init__(self, node: Node, cameras: Cameras, mailbox: Mailbox[Pair], device: str) -> None:
        self._node, self._cameras, self._mailbox, self._device = node, cameras, mailbox, device
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._latencies: deque[float] = deque(maxlen=1000)
        self._unheard: set[str] = set()
        self._remarks: list[str] = []
        self._error = ""
        self._logged: dict[str, float] = {}
        self._jumps = 0
        every(node, PERIOD, self._report)

    def answered(self, pair: Pair, weights: dict[str, float] | None, remarks: list[str]) -> None:
        self._latencies.append(time.monotonic() - pair.arrival)
        unheard = {name for name in pair.messages if weights and not weights[name]}
        self._unheard, self._remarks = unheard, remarks

    def failed(self, error: Exception) -> None:
        self._error = str(error) or type(error).__name__

    def _causes(self, now: float) -> dict[str, str]:
        """By a key that stays the same while the figures in the text change."""
        cameras, pairer, causes = self._cameras, self._cameras.pairer, {}
        for name, stream in pairer.streams.items():
            follower, fault = cameras.followers[name], cameras.faults.get(name)
            silent = not stream.arrivals or now - stream.arrivals[-1] > max(stream.patience, PERIOD)
            silence = (
                follower.obstacle
                or fault
                or f"{follower.topic} has a publisher but no images arrive"
            )
            if cause := silence if silent else fault:
                causes[cause] = cause
            elif name in self._unheard:
                causes[f"{name} unheard"] = f"{name} is frozen, or the target is outside its view"
            if stream.unstamped and not silent:
                causes[f"{name} stamps"] = f"{follower.topic} is paired by arrival, not by stamp"
        stamped = not any(stream.unstamped for stream in pairer.streams.values())
        if stamped and abs(pairer.gap) > LONGEST_DELAY:
            causes["gap"] = (
                f"the stamps are {pairer.gap:+.3f} s apart (thermal minus RGB); "
                f"pairing takes off {pairer.offset:+.3f} s"
            )
        if pairer.jumps > self._jumps:
            causes["jump"] = "stamps jumped back, so pairing started afresh"
        if self._error and self._error not in causes.values():
            causes["error"] = self._error
        if not self._mailbox.track_id:
            causes["idle"] = "no target is chosen: call the init service or click two corners"
        return causes

    def _report(self) -> None:
        now, pairer = time.monotonic(), self._cameras.pairer
        causes = self._causes(now)
        latencies = [self._latencies.popleft() for _ in range(len(self._latencies))]
        self._error, self._jumps = "", pairer.jumps
        for key, text in (causes | dict(zip(self._remarks, self._remarks, strict=True))).items():
            # While targets come out, a cause is told once.
            if key not in self._logged or (
                not latencies and now - self._logged[key] > REPEAT_AFTER
            ):
                self._logged[key] = now
                self._node.get_logger().warning(text)
        lasting = causes.keys() | self._remarks
        self._logged = {
            k: t for k, t in self._logged.items() if k in lasting or now - t < REPEAT_AFTER
        }

        values = {f"{name} rate (Hz)": f"{s.rate(now):.1f}" for name, s in pairer.streams.items()}
        values |= {
            "target rate (Hz)": f"{len(latencies) / PERIOD:.1f}",
            "latency (ms)": f"{1000 * median(latencies):.1f}" if latencies else "",
            "skipped frames": str(self._mailbox.skipped),
            "frames out of order": str(pairer.dropped),
            "stamp offset (s)": f"{pairer.gap:.3f}",
            "device": self._device,
            "remarks": "; ".join(self._remarks),
        }
        level = DiagnosticStatus.WARN if causes else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=level if latencies else DiagnosticStatus.ERROR,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message="; ".join(causes.values()) or "running",
            hardware_id=self._device,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
