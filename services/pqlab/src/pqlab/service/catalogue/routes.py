from fastapi import APIRouter

from pqlab.service.catalogue import service
from pqlab.service.catalogue.schemas import CatalogueView, Preset
from pqlab.service.context import TheLab

router = APIRouter(tags=["catalogue"])


@router.get("/catalogue")
def get_catalogue(lab: TheLab) -> CatalogueView:
    """Algorithms, KEMs, deliveries, servers, settings, metrics and limits."""
    return service.catalogue(lab)


@router.get("/presets")
def list_presets(lab: TheLab) -> list[Preset]:
    """The ready-made experiments."""
    return service.presets(lab)
