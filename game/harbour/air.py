"""Changes the fog and the ambient light as the player goes from place to place."""

import numpy as np

from engine import App, LightComponent, Transform
from harbour import cellar
from harbour.warehouse import HALF_WIDTH

# Fog density, the moon's scatter, the sky's intensity, and ambient red, green and blue.
_YARD = np.array([0.006, 0.0, 0.3, 0.13, 0.15, 0.21])
_HALL = np.array([0.03, 0.6, 0.3, 0.2, 0.215, 0.28])
_CELLAR = np.array([0.03, 0.0, 0.05, 0.17, 0.18, 0.22])
_LAMPLIGHT = np.array([-0.012, -0.35, 0, 0.17, 0.08, -0.05])  # added to the hall's


class Air:
    """Blends the fog and the ambient light of the yard, the hall and the cellar."""

    def __init__(self, app: App) -> None:
        self.lamplight = 0.0  # from 0 to 1
        self._app, self._mix = app, (-1.0, -1.0, -1.0, False)
        self._camera = app.get(app.camera, Transform)
        self._moon = app.get(app.find("moon"), LightComponent)
        app.settings.fog_color = "#121a2b"
        app.on("update", self._follow)

    def _follow(self, dt: float) -> None:
        x, y, z = self._camera.position
        inside = min(max((1.5 - z) / 3, 0), 1) * (abs(x) < HALF_WIDTH)
        below = min(max((0.8 - y) / 2, 0), 1)
        is_moonless = cellar.holds((x, y, z))
        if (mix := (inside, below, self.lamplight, is_moonless)) == self._mix:
            return
        self._moon.enabled = not is_moonless  # or its shadows would be redrawn unseen
        self._mix, settings = mix, self._app.settings
        indoors = (_HALL + _LAMPLIGHT * self.lamplight) * (1 - below) + _CELLAR * below
        air = (_YARD * (1 - inside) + indoors * inside).tolist()
        settings.fog_density, self._moon.scatter, settings.sky_intensity, *ambient = air
        settings.ambient = ambient
