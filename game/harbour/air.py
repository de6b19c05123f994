"""Changes the fog, the dust and the ambient light from place to place, and with the quality."""

import numpy as np

from engine import App, LightComponent, Particles, Transform, Transient
from harbour import cellar
from harbour.warehouse import HALF_WIDTH, NORTH

# Fog density, the moon's intensity and its scatter, and ambient red, green and blue.
_YARD = np.array([0.006, 1.3, 0.0, 0.13, 0.15, 0.21])
_HALL = np.array([0.03, 3.2, 0.22, 0.19, 0.205, 0.27])  # eyes that are used to the dark
_CELLAR = np.array([0.03, 1.3, 0.0, 0.13, 0.14, 0.18])
_LAMPLIGHT = np.array([-0.012, -1.6, -0.02, 0.15, 0.07, -0.05])  # added to the hall's
_SKY = 0.3
_MOTES = 1200  # a second. The coarse pixels of low quality could not show them


def has_bounce(app: App) -> bool:
    """Return whether light bounces, which it never does at low quality."""
    return app.settings.bounce and app.settings.quality == "high"


class Air:
    """Blends the fog and the ambient light of the yard, the hall and the cellar."""

    def __init__(self, app: App) -> None:
        self.lamplight = 0.0  # from 0 to 1
        self._app, self._mix = app, (-1.0, -1.0, -1.0, False, False)
        self._camera = app.get(app.camera, Transform)
        self._moon = app.get(app.find("moon"), LightComponent)
        self._dust = Particles(lifetime=8, speed=0, size=0.014, lit=True, turbulence=0.3, seed=1)
        self._dust.color, self._dust.prewarm = ("#ffffff00", "#ffffff", "#ffffff00"), True
        self._dust.extent = 2 * HALF_WIDTH - 2, 8, -NORTH - 2
        app.spawn(self._dust, Transient(), position=(0, cellar.FLOOR + 4, NORTH / 2), name="dust")
        app.settings.fog_color = "#121a2b"
        app.on("update", self._follow)

    def _follow(self, dt: float) -> None:
        if (rate := _MOTES * (self._app.settings.quality == "high")) != self._dust.rate:
            self._dust.rate = rate
        x, y, z = self._camera.position
        inside = min(max((1.5 - z) / 3, 0), 1) * (abs(x) < HALF_WIDTH)
        below = min(max((0.8 - y) / 2, 0), 1)
        is_moonless, bounces = cellar.holds((x, y, z)), has_bounce(self._app)
        if (mix := (inside, below, self.lamplight, is_moonless, bounces)) == self._mix:
            return
        self._moon.enabled = not is_moonless  # or its shadows would be redrawn unseen
        self._mix, settings = mix, self._app.settings
        indoors = (_HALL + _LAMPLIGHT * self.lamplight) * (1 - below) + _CELLAR * below
        air = (_YARD * (1 - inside) + indoors * inside).tolist()
        settings.fog_density, self._moon.intensity, self._moon.scatter, *ambient = air
        # Bounce light stands for the ambient light, and it keeps the sky out of the cellar.
        settings.sky_intensity = _SKY if bounces else _SKY * (1 - 0.85 * below * inside)
        settings.ambient = (0, 0, 0) if bounces else ambient
