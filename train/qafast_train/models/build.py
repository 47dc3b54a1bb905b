"""A recipe -> a model with random weights."""

import torch

from qafast_train import sizes
from qafast_train.models.base import Model
from qafast_train.models.bidaf import BiDAF
from qafast_train.models.focused_qanet import FocusedQANet
from qafast_train.models.paper_bidaf import PaperBiDAF
from qafast_train.models.paper_qanet import PaperQANet
from qafast_train.models.qanet import QANet
from qafast_train.models.rnet import RNet
from qafast_train.recipe import Recipe


def build_model(recipe: Recipe, dimensions: int, seed: int = 0) -> Model:
    longest = max(recipe.text.window, recipe.text.question)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        match size := recipe.model:
            case sizes.QANetSizes():
                return QANet(size, dimensions, longest)
            case sizes.FocusedQANetSizes():
                return FocusedQANet(size, dimensions, longest)
            case sizes.BiDAFSizes():
                return BiDAF(size, dimensions)
            case sizes.PaperQANetSizes():
                return PaperQANet(size, dimensions, longest)
            case sizes.PaperBiDAFSizes():
                return PaperBiDAF(size, dimensions)
            case sizes.RNetSizes():
                return RNet(size, dimensions)
