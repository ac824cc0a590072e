"""Simulated cameras, whose messages are the true instants at which they were taken."""

import math

import numpy as np
import pytest

from manet_ros.config import StreamSettings
from manet_ros.data.pairing import Pairer

EPOCH = 1.8e9


def camera(name, rate=30, start=0, end=4, stamp=lambda t: EPOCH + t, delay=0.005):
    jitter = np.random.default_rng(len(name)).uniform(0, 0.004, 1000)
    instants = np.arange(start * rate, end * rate - 1e-6) / rate
    return [
        (t + delay + late, name, t, stamp(t)) for t, late in zip(instants, jitter, strict=False)
    ]


def play(*cameras, **settings):
    """The pairer, and for each pair its RGB instant, thermal instant and time of delivery."""
    rows, ticks = [], [(t, "", 0, 0) for t in np.arange(0, 12, 0.025)]

    def deliver(pair):
        rows.append(
            [pair.messages.get("rgb", math.nan), pair.messages.get("thermal", math.nan), now]
        )

    pairer = Pairer(["rgb", "thermal"], StreamSettings(**settings), deliver)
    for now, name, instant, stamp in sorted(sum(cameras, ticks)):
        pairer.add(name, instant, stamp, now) if name else pairer.release(now)
    return pairer, *np.transpose(rows)


@pytest.mark.parametrize(
    "stamp",
    [
        lambda t: 0,
        *(lambda t, by=by: EPOCH + t + by for by in (0, 0.15, -0.2, 0.3, -0.8, 10, 3600)),
    ],
)
@pytest.mark.parametrize("odd_one", ["rgb", "thermal"])
def test_frames_of_one_instant_are_paired_whatever_the_clock(odd_one, stamp):
    other = "thermal" if odd_one == "rgb" else "rgb"
    _, rgb, thermal, delivered = play(camera(odd_one, stamp=stamp), camera(other))
    assert len(rgb) == 120 and np.array_equal(rgb, thermal) and (delivered - rgb).max() < 0.01


@pytest.mark.parametrize("stamp", [lambda t: 1234.0, lambda t: EPOCH + int(t)])
@pytest.mark.parametrize("odd_one", ["rgb", "thermal"])
def test_stamps_that_stand_still_give_way_to_arrivals(odd_one, stamp):
    other = "thermal" if odd_one == "rgb" else "rgb"
    _, rgb, thermal, _ = play(camera(odd_one, stamp=stamp), camera(other))
    assert len(rgb) > 115 and np.array_equal(rgb[30:], thermal[30:])


def test_stamps_that_are_only_coarse_are_believed():
    coarse = camera("thermal", stamp=lambda t: EPOCH + round(t * 30) // 4 * 4 / 30)
    pairer, rgb, thermal, _ = play(camera("rgb"), coarse)
    assert not pairer.jumps and np.abs(rgb - thermal).max() < 0.14


def test_a_frame_that_is_asked_for_stops_waiting_for_its_partner():
    pairs = []
    pairer = Pairer(["rgb", "thermal"], StreamSettings(), pairs.append)
    for number in range(3):
        pairer.add("rgb", number, EPOCH + number / 30, number / 30)
    pairer.hurry(lambda number: number == 7)
    assert not pairs
    pairer.hurry(lambda number: number == 1)
    assert [pair.messages["rgb"] for pair in pairs] == [0, 1]


def test_two_unstamped_cameras():
    _, rgb, thermal, _ = play(*(camera(name, stamp=lambda t: 0) for name in ("rgb", "thermal")))
    assert len(rgb) == 120 and np.array_equal(rgb, thermal)


@pytest.mark.parametrize("late", ["rgb", "thermal"])
def test_right_stamps_that_arrive_late_are_believed(late):
    _, rgb, thermal, _ = play(*(camera(n, delay=0.125 * (n == late)) for n in ("rgb", "thermal")))
    assert len(rgb) == 120 and np.array_equal(rgb, thermal)


@pytest.mark.parametrize("offset", [0, 0.3])
def test_a_slow_camera_neither_caps_the_rate_nor_delays(offset):
    slow = camera("thermal", 8.7, stamp=lambda t: EPOCH + t + offset)
    pairer, rgb, thermal, delivered = play(camera("rgb"), slow)
    assert len(rgb) == 120 and np.abs(rgb - thermal).max() < 1 / 8.7
    assert np.median(delivered - rgb) < 0.01 and pairer.gap == pytest.approx(offset, abs=0.005)


@pytest.mark.parametrize("shifts", [(-0.2, -0.8), (-0.8, 0.15), (0, -0.3)])
def test_a_restart_with_another_offset_is_measured_again(shifts):
    restarted = camera("rgb", stamp=lambda t: EPOCH + t + shifts[int(t >= 2)])
    _, rgb, thermal, _ = play(restarted, camera("thermal"))
    settled = (rgb < 2) | (rgb > 2.2)
    assert len(rgb) >= 119 and np.array_equal(rgb[settled], thermal[settled])


def test_every_lap_of_a_loop_is_paired():
    rates = {"rgb": 30, "thermal": 9}
    looped = (camera(n, rate, end=9, stamp=lambda t: EPOCH + t % 3) for n, rate in rates.items())
    pairer, rgb, thermal, _ = play(*looped)
    assert pairer.jumps == 2 and len(rgb) == 270 and np.abs(rgb - thermal).max() < 1 / 9


def test_one_frame_out_of_order_is_dropped_alone():
    jumbled = camera("rgb", stamp=lambda t: EPOCH + t - 0.05 * (t == 2))
    pairer, rgb, thermal, _ = play(jumbled, camera("thermal"))
    assert (pairer.jumps, pairer.dropped, len(rgb)) == (0, 1, 119) and np.array_equal(rgb, thermal)


@pytest.mark.parametrize("dead", ["rgb", "thermal"])
def test_the_living_camera_carries_on_and_the_other_comes_back(dead):
    alive = camera("thermal" if dead == "rgb" else "rgb", end=6)
    _, rgb, thermal, _ = play(camera(dead, end=1), camera(dead, start=4, end=6), alive)
    living, missing = (thermal, rgb) if dead == "rgb" else (rgb, thermal)
    gap = (living > 1.3) & (living < 4)
    assert gap.sum() == 80 and np.isnan(missing[gap]).all()
    assert np.array_equal(rgb[living > 4], thermal[living > 4]) and (living > 4).sum() == 59


@pytest.mark.parametrize("only", ["rgb", "thermal"])
def test_a_single_frame_of_a_lone_camera_is_delivered(only):
    assert len(play(camera(only)[:1])[1]) == 1


def test_frames_fed_one_at_a_time_stay_pairs():
    steps = [
        [(2 * i + k / 1000, n, i, EPOCH + i / 30) for i in range(5)]
        for k, n in enumerate(("thermal", "rgb"))
    ]
    _, rgb, thermal, _ = play(*steps)
    assert rgb.tolist() == thermal.tolist() == list(range(5))


def test_a_fixed_offset_or_arrival_can_be_asked_for():
    late = camera("thermal", stamp=lambda t: EPOCH + t - 0.1)  # passes for a delay
    for settings in ({"pairing": "arrival"}, {"pairing": "stamps", "thermal_offset": 0.1}):
        _, rgb, thermal, _ = play(camera("rgb"), late, **settings)
        assert np.array_equal(rgb, thermal)
