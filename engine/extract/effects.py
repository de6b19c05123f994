"""Copies the settings into a frame's `Effects` and `Environment`."""

from engine.components.record import fields_of
from engine.components.settings import SHADED_VIEWS, Settings, sky_of
from engine.core.errors import WarnOnce
from engine.extract.batch_keys import BatchKeysInUse
from engine.extract.frame import Effects, Environment
from engine.lighting.quality import Quality
from engine.maths.arrays import Records
from engine.resources.panorama import Panorama

_HDR_ONLY = ("exposure", "bloom", "sky", "fog_density")


def wants_bounce(settings: Settings, quality: Quality) -> bool:
    """Return whether the settings call for bounce light."""
    is_rich = settings.pipeline == "hdr" and settings.view in SHADED_VIEWS and quality.effects
    return is_rich and settings.bounce


def wants_reflections(settings: Settings, quality: Quality) -> bool:
    """Return whether the settings call for traced reflections."""
    is_rich = settings.pipeline == "hdr" and settings.view == "lit" and quality.effects
    return is_rich and settings.reflections


def choose_effects(
    settings: Settings,
    lights: Records,
    quality: Quality,
    warn_once: WarnOnce,
    *,
    batch_keys: BatchKeysInUse,
    bounce: bool,
    reflections: int,
) -> Effects:
    """Return the features to draw with. It warns of a setting that the pipeline does not use."""
    plain = Effects(
        linear=False,
        see_through=batch_keys.any_see_through,
        refraction=batch_keys.any_transmissive,
        one_tap=settings.quality == "low",
        msaa=settings.msaa,
        debug_view=settings.view,
    )
    if settings.pipeline != "hdr":
        for name in _HDR_ONLY:
            value = getattr(settings, name)
            if value and value != fields_of(Settings)[name].default:
                warn_once.warn(name, f'{name} has no effect with pipeline="classic"')
        return plain
    is_lit = plain.is_shaded
    is_rich = is_lit and quality.effects
    fog, sky = settings.fog_density > 0, settings.sky is not None
    bloom = settings.bloom if is_rich else 0
    has_ambient = any(settings.ambient) or (sky and not bounce)  # rays find what hides the sky
    return plain._replace(
        linear=True,
        exposure=settings.exposure,
        fog=fog,
        scattering=is_rich and fog and bool(lights["scatter"].any()),
        sky=is_lit and sky,
        occlusion=is_rich and settings.ambient_occlusion and has_ambient,
        bounce=bounce,
        reflections=reflections,
        bloom=bloom,
        anisotropy=is_rich,
        hdr_target=bloom > 0 or (is_lit and plain.see_through),
    )


def environment_of(settings: Settings) -> Environment:
    """Return the surroundings as the settings have them now."""
    sky = sky_of(settings)
    return Environment(
        ambient=tuple(settings.ambient),
        background=tuple(settings.background),
        fog_color=tuple(settings.fog_color),
        fog_density=settings.fog_density,
        sky=sky,
        sky_intensity=settings.sky_intensity * (sky.scale if isinstance(sky, Panorama) else 1),
    )
