"""Progressive learning (section 3.2): first the GA, then the MAs on a frozen GA, then the head."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from manet_ros.config import TrainSettings
from manet_ros.data.sequence import pictures_fingerprint
from manet_ros.model.checkpoint import set_weights
from manet_ros.training.batches import BatchMaker
from manet_ros.training.clips import ClipMaker
from manet_ros.training.domains import Domains
from manet_ros.training.objectives import Classification, JointLocalisation, Localisation
from manet_ros.training.processes import Process, join_processes
from manet_ros.training.reporting import Reporter, open_validation
from manet_ros.training.run import Progress, Run
from manet_ros.training.stage import Stage, StageOptimizer, head_optimizers, paper_sgd
from manet_ros.training.start import scheduled, starting_network
from manet_ros.training.videos import with_videos_held

START_DOMAINS = 32
"""The IA's projection and the head's scaling start from a crop of so many domains."""


@dataclass(frozen=True)
class _Numbered(Dataset[Any]):
    make: Callable[[int], Any]

    def __getitem__(self, number: int) -> Any:
        """A batch, or why there is none: a loader worker would bury that in a traceback."""
        try:
            return self.make(number)
        except (ValueError, OSError) as error:
            return str(error)


class Trainer:
    def __init__(self, settings: TrainSettings, process: Process) -> None:
        self._process, self._network = process, starting_network(settings).to(process.device)
        self._settings = settings = scheduled(settings, self._network)
        self._domains = Domains.open(settings.data, settings.modalities, settings.stills_per_epoch)
        self._validation = open_validation(settings, self._domains)
        head_steps = self._head_steps(settings.joint_batches + settings.head_batches)
        if head_steps and not hasattr(torch.optim, "Muon"):
            raise ValueError("training the head needs torch 2.9 or newer; or set head_batches to 0")
        self._run = Run(
            settings,
            data=self._domains.fingerprint(),
            pictures=pictures_fingerprint([*self._domains.sequences, *self._domains.stills]),
            weights=self._network.fingerprint(),
            processes=process.count,
        )
        self._reporter: Reporter | None = None

    def _plan(self) -> list[Stage]:
        s, network = self._settings, self._network
        batches = BatchMaker(self._domains, network, s)
        ga = partial(paper_sgd, conv_rate=s.ga_conv_rate, fc_rate=s.ga_fc_rate, ga=True)
        ma = partial(paper_sgd, conv_rate=s.ma_conv_rate, fc_rate=s.ma_fc_rate, ga=False)
        joint = partial(head_optimizers, rate=s.joint_rate, conv_rate=s.joint_conv_rate, ga=True)
        head = partial(head_optimizers, rate=s.head_rate, conv_rate=s.head_conv_rate, ga=False)
        clips, epoch = ClipMaker(self._domains, network, s), self._domains.epoch_length
        return [
            Stage("joint", self._head_steps(s.joint_batches), clips, JointLocalisation, joint),
            Stage("ga", self._steps(s.ga_epochs * epoch), batches, Classification, ga),
            Stage("ma", self._steps(s.ma_epochs * epoch), batches, Classification, ma),
            Stage("head", self._head_steps(s.head_batches), clips, Localisation, head),
        ]

    def _steps(self, batches: int) -> int:
        return -(-batches // self._process.count)

    def _head_steps(self, batches: int) -> int:
        return self._steps(batches) if self._network.shares_window else 0

    def train(self) -> None:
        with ExitStack() as stack:
            if self._process.leads:
                stack.enter_context(self._run.locked())
            progress = self._process.share(self._run.progress() if self._process.leads else None)
            if self._process.leads:
                reporter = Reporter(self._run.folder, self._settings, self._validation)
                self._reporter = stack.enter_context(closing(reporter))
            self._domains = with_videos_held(self._domains)
            stages = [stage for stage in self._plan() if stage.steps]
            if not progress:
                self._publish("start")
            first_step = 0
            for stage in stages:
                if not progress or progress.stage == stage.name:
                    self._begin(stage)
                    self._train_stage(stage, progress, first_step)
                    progress = None
                self._end(stage, publish=not progress and stage is not stages[-1])
                first_step += stage.steps
            self._publish("model")

    @torch.no_grad()
    def _begin(self, stage: Stage) -> None:
        network = self._network
        generator = torch.Generator(self._process.device).manual_seed(self._settings.seed)
        network.generality.train(stage.name == "joint")  # only there does BatchNorm learn
        if stage.teaches_head:
            if network.head is None:
                network.add_head().start(torch.cat(self._some_maps()), generator)
            return
        if not network.instance_trained:
            network.start_instance(self._some_maps(), generator)
        network.instance.new_domains(self._domains.classifiers, generator)

    @torch.no_grad()
    def _end(self, stage: Stage, publish: bool) -> None:
        """Keep and drop what section 3.2 says: FC6 always goes, and the GA stage keeps the GA."""
        network = self._network
        network.instance.new_domains(0, torch.Generator())
        if stage.name != "head":
            network.instance_trained = stage.name == "ma"
        if stage.name in ("joint", "ga"):
            for kernel in network.adapters.parameters():
                kernel.zero_()
        if publish:
            self._publish(stage.name)

    def _some_maps(self) -> list[Tensor]:
        network, domains = self._network, self._domains
        few = BatchMaker(domains, network, replace(self._settings, batch_frames=1))
        return [
            network.encode(modality, network.prepare(crops[:1].to(self._process.device)))
            for domain in range(0, len(domains), -(-len(domains) // START_DOMAINS))
            for modality, crops in few.batch(0, domain).crops.items()
        ]

    def _train_stage(self, stage: Stage, progress: Progress | None, first_step: int) -> None:
        settings, process, network = self._settings, self._process, self._network
        optimizer = StageOptimizer(network, stage, process)
        if progress:
            set_weights(network, progress.weights)
            optimizer.restore(progress.moments, progress.scaler)

        done, total = progress.step if progress else 0, stage.steps
        start, end = ((first_step + step) * process.count for step in (done, total))
        numbers = range(start + process.rank, end, process.count)
        batches = _Numbered(stage.batch)
        # Workers of Python 3.14's default, a fork server, copy the data and outlive a killed run.
        fork = "fork" if settings.workers and sys.platform == "linux" else None
        loader = DataLoader(
            batches,
            None,
            sampler=numbers,
            num_workers=settings.workers,
            multiprocessing_context=fork,
        )
        hidden = None if process.leads else True
        bar = tqdm(loader, f"{stage.name.upper()} stage", total, initial=done, disable=hidden)
        for step, (number, batch) in enumerate(zip(numbers, bar, strict=True), start=done + 1):
            if isinstance(batch, str):
                raise ValueError(batch)
            figures = optimizer.step(step, batch, seed=settings.seed << 32 | number)
            if self._reporter is None:
                continue
            bar.set_postfix(figures, refresh=False)
            self._reporter.log(stage.name, step, figures)
            if step % settings.save_every == 0 or step == total:
                state = Progress(stage.name, step, network.state_dict(), *optimizer.state())
                self._run.save_progress(state)
            if step % settings.validate_every == 0 and step < total:
                self._reporter.validate_network(network, stage.name, step)

    def _publish(self, name: str) -> None:
        if self._reporter:
            self._run.save_model(name, self._network)
            self._reporter.validate_model(self._run.model(name))


def train(settings: TrainSettings) -> None:
    with join_processes(settings.device) as process:
        Trainer(settings, process).train()
