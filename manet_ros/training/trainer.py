"""Progressive learning (section 3.2): the GA stage, then the MA stage on a frozen GA."""

from contextlib import ExitStack, closing
from dataclasses import replace

import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from manet_ros.config import TrainSettings
from manet_ros.model.checkpoint import new_network, set_weights
from manet_ros.model.loading import load_network
from manet_ros.model.network import Network
from manet_ros.model.vggm import BranchedCropNetwork
from manet_ros.training.batches import Batches
from manet_ros.training.domains import Domains
from manet_ros.training.processes import Process, join_processes
from manet_ros.training.reporting import Reporter, open_validation
from manet_ros.training.run import Progress, Run
from manet_ros.training.stage import Stage, StageOptimizer, stages

START_DOMAINS = 32
"""The IA's projection starts from a crop of so many domains."""


def starting_network(settings: TrainSettings) -> Network:
    """A network with the GA to start from."""
    if settings.random_start and settings.weights:
        raise ValueError("give weights or ask for a random start, not both")
    if settings.random_start:
        architecture = "vgg-m" if settings.preset == "paper" else "resnet18"
        network = new_network(architecture, settings.modalities)
        network.randomise(torch.Generator().manual_seed(settings.seed))
        return network
    given = load_network(settings.preset, settings.weights)
    # Only the GA is kept, so the authors' model starts the foldable one, for any cameras.
    branched = isinstance(given, BranchedCropNetwork)
    network = new_network("vgg-m" if branched else given.architecture, settings.modalities)
    network.generality = given.generality
    return network


class Trainer:
    def __init__(self, settings: TrainSettings, process: Process) -> None:
        self._settings, self._process = settings, process
        self._domains = Domains.open(settings.data, settings.modalities, settings.stills_per_epoch)
        self._validation = open_validation(settings, self._domains)
        self._network = starting_network(settings).to(process.device)
        self._batches = Batches(self._domains, self._network, settings)
        self._run = Run(
            settings,
            data=self._domains.fingerprint(),
            weights=self._network.fingerprint(),
            processes=process.count,
        )
        self._reporter: Reporter | None = None

    def train(self) -> None:
        with ExitStack() as stack:
            if self._process.leads:
                stack.enter_context(self._run.locked())
            progress = self._process.share(self._run.progress() if self._process.leads else None)
            if self._process.leads:
                reporter = Reporter(self._run.folder, self._settings, self._validation)
                self._reporter = stack.enter_context(closing(reporter))
            generality, modality = stages(self._settings)
            if not progress:
                self._forget_adapters()
                self._publish("start")
            if not progress or progress.stage == generality.name:
                self._train_stage(generality, progress, first_step=0)
                self._forget_adapters()
                self._publish(generality.name)
                progress = None
            self._train_stage(modality, progress, first_step=self._steps(generality))
            self._network.instance_trained = modality.epochs > 0
            self._publish(modality.name)

    def _steps(self, stage: Stage) -> int:
        return -(-stage.epochs * self._domains.epoch_length // self._process.count)

    @torch.no_grad()
    def _forget_adapters(self) -> None:
        """Keep only the GA: the MAs go back to zero and the IA starts afresh."""
        network, domains, device = self._network, self._domains, self._process.device
        for kernel in network.adapters.parameters():
            kernel.zero_()
        network.instance_trained = False
        few = Batches(domains, network, replace(self._settings, batch_frames=1))
        maps = [
            network.encode(modality, network.prepare(crops[:1].to(device)))
            for domain in range(0, len(domains), -(-len(domains) // START_DOMAINS))
            for modality, crops in few.batch(0, domain).crops.items()
        ]
        generator = torch.Generator(device).manual_seed(self._settings.seed)
        network.instance.new_domains(0, generator)
        network.start_instance(maps, generator)
        network.instance.new_domains(len(domains), generator)

    def _train_stage(self, stage: Stage, progress: Progress | None, first_step: int) -> None:
        settings, process, network = self._settings, self._process, self._network
        if progress:
            network.instance.new_domains(len(self._domains), torch.Generator())
            set_weights(network, progress.weights)
        optimizer = StageOptimizer(network, stage, process)
        if progress:
            optimizer.restore(progress.momentum, progress.scaler)

        done, total = progress.step if progress else 0, self._steps(stage)
        start, end = ((first_step + step) * process.count for step in (done, total))
        numbers = range(start + process.rank, end, process.count)
        loader = DataLoader(self._batches, None, sampler=numbers, num_workers=settings.workers)
        validate_every = self._steps(replace(stage, epochs=settings.validate_every))
        hidden = None if process.leads else True
        bar = tqdm(loader, f"{stage.name.upper()} stage", total, initial=done, disable=hidden)
        for step, (number, batch) in enumerate(zip(numbers, bar, strict=True), start=done + 1):
            if isinstance(batch, str):
                raise ValueError(batch)
            figures = optimizer.step(batch, seed=settings.seed << 32 | number)
            if self._reporter is None:
                continue
            bar.set_postfix(figures, refresh=False)
            self._reporter.log(stage.name, step, figures)
            if step % settings.save_every == 0 or step == total:
                state = Progress(stage.name, step, network.state_dict(), *optimizer.state())
                self._run.save_progress(state)
            if step % validate_every == 0 and step < total:
                self._reporter.validate_network(network, stage.name, step)

    def _publish(self, name: str) -> None:
        if self._reporter:
            self._run.save_model(name, self._network)
            self._reporter.validate_model(self._run.model(name))


def train(settings: TrainSettings) -> None:
    with join_processes(settings.device) as process:
        Trainer(settings, process).train()
