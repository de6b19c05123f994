"""Defines `PostEffect`, a game's handle on one of its level's post effects."""

from engine.resources.shader_params import Params, ShaderInstance


class PostEffect:
    """A PostEffect is a shader that runs over the lit scene. `App.add_post_effect` returns it."""

    __slots__ = ("_effects", "_enabled", "_instance")

    def __init__(self, instance: ShaderInstance, effects: "PostEffects") -> None:
        self._instance, self._effects, self._enabled = instance, effects, True

    @property
    def params(self) -> Params:
        """The values of the shader's uniforms, by name. A change shows in the next frame."""
        return self._instance.params

    @params.setter
    def params(self, values: dict[str, object]) -> None:
        checked = dict(ShaderInstance(self._instance.shader, values).params)
        self.params.clear()
        self.params.update(checked)

    @property
    def enabled(self) -> bool:
        """Whether the effect runs. One that is switched off keeps its place in the order."""
        return self._enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled not in (True, False):
            raise TypeError(f"PostEffect.enabled must be True or False, not {enabled!r}")
        self._enabled = bool(enabled)

    def remove(self) -> None:
        """End the effect for good. Removing it again does nothing."""
        self._effects.pop(self, None)

    def __repr__(self) -> str:
        return f"<PostEffect {self._instance.shader.path.name} {self.params}>"


PostEffects = dict[PostEffect, ShaderInstance]  # in the order of adding
