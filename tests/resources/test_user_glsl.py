"""Reading a game's GLSL, and checking its params, with no GL."""

import re

import numpy as np
import pytest
from PIL import Image
from pyglm import glm

from engine import GloamError, TextureMap
from engine.gpu.programs import Source
from engine.resources.glsl.code import ShaderCode
from engine.resources.glsl.lint import lint
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import ShaderInstance


@pytest.fixture
def read(tmp_path):
    def read(text, **others):
        for name, content in {"main": text, **others}.items():
            file = tmp_path / "shaders" / f"{name.replace('__', '/')}.glsl"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content, "utf-8")
        return ShaderCode(tmp_path / "shaders" / "main.glsl")

    return read


def text_of(code, **options):
    return "".join(line.text for line in code.lines(**options)).replace(" ", "")


def test_an_include_starts_at_the_file_that_names_it_and_is_read_once(read):
    code = read(
        '#include "lib/a.glsl"\n#include "top.glsl"\nuniform float last;',
        lib__a='#include "b.glsl"\nuniform float a;',
        lib__b='#include "..\\top.glsl"\n\nuniform float b;',
        top="uniform float top;",
    )
    places = [(it.declared.file.name, it.declared.line) for it in code.uniforms.values()]
    assert places == [("top.glsl", 1), ("b.glsl", 3), ("a.glsl", 2), ("main.glsl", 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n#include "nois.glsl"', "main.glsl:2: there is no shader .* did you mean 'noise.glsl'"),
        ('#include "noise.glsl"', "noise.glsl:1: .* cycle: main.glsl -> noise.glsl -> main.glsl"),
        ('#include "../secret.glsl"', "main.glsl:1: '../secret.glsl' is hidden, or leads outside"),
        ('#include ".env"', "is hidden"),
        ("#include noise.glsl", "needs a file in quotes"),
        ("#inclde <a>", "did you mean 'include'"),
        ("\n#ifdef A\n", "main.glsl:2: this #ifdef has no #endif"),
        ("\n\n/* a", "main.glsl:3: this comment has no"),
        ("void f() {\n  g(1;\n}", r"main.glsl:2: this \( is never closed"),
        ("void f() {\n}\n}", "main.glsl:3: this } closes nothing"),
        ("uniform float a\nvoid f() {}", "main.glsl:1: expected ; after 'a'"),
        ("const float a = 1.0\nvoid f() {}", "main.glsl:1: expected ; after '1.0'"),
        ("uniform float a", "main.glsl:1: expected ;"),
        ("uniform float höhe;", "'höhe' only in a comment"),
        ("uniform float a;\nuniform int a;", "main.glsl:2: a is already declared at .*:1"),
        ("uniform vec3 a = vec2(1);", "the initialiser of a must be 3 finite numbers"),
        ("uniform float a = b;", "b is not a constant"),
        ("uniform float a[0];", "the length of a must be"),
        ("uniform float a[1000000000];", "Gloam's limit is 4,096"),
        ("struct A { int b; };\nuniform A a;", "main.glsl:2: the uniform a must be a number"),
        ("uniform int time;", "time is a float that the engine sets"),
        ("#define A(x) x\nint a = A(1, 2);", "main.glsl:2: the macro A takes 1 arguments"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(GloamError, match=message):
        read(text, noise='#include "main.glsl"')


def test_macros_that_grow_without_end_are_refused(read):
    macros = "".join(f"#define M{n} {f'M{n + 1} ' * 50}\n" for n in range(9))
    with pytest.raises(GloamError, match="once its macros are expanded"):
        read(macros + "M0")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding, ending):
    text = "#version 330 core\n// Höhe\n/* uniform int no;\n*/\tuniform float a = 2;"
    (file := tmp_path / "wässer.glsl").write_bytes(text.replace("\n", ending).encode(encoding))
    [uniform] = ShaderCode(file).uniforms.values()
    assert (uniform.name, uniform.default, uniform.declared.line) == ("a", 2, 4)


def test_macros_and_conditions_are_applied(read):
    code = read(
        "#define N 2\n#define TWICE(x) ((x) + \\\n (x))\n#define ALIAS TWICE\n"
        "#define JOIN(a, b) a##b\n#define SELF SELF\n"
        "#if defined(N) && N > 2\nint no;\n#elif !defined M\n#if 0\n#error no\n#endif\n"
        "int JOIN(a, 1) = ALIAS(TWICE(N)), SELF;\n#else\nint no;\n#endif\n#undef N\nint N;"
    )
    assert text_of(code, prefixed=False) == "inta1=((((2)+(2)))+(((2)+(2)))),SELF;intN;"


@pytest.mark.parametrize(
    ("declaration", "default"),
    [
        ("vec2 a", (0, 0)),
        ("highp float b, a = -.5e1f", -5),
        ("int a = 7 / -2 + 0x10 + 010", 21),
        ("uint a = 3u << 1", 6),
        ("bool a = N > 1 && !false", True),
        ("float a = HALF / 2", 0.5),
        ("vec3 a = normalize(vec3(vec2(0), 2)).zyx * (N == 2 ? 3.0 : 4.0)", (3, 0, 0)),
        ("mat2 a = mat2(1, 2, 3, 4)", ((1, 3), (2, 4))),
        ("mat3x2 a = mat3x2(2.0)", ((2, 0, 0), (0, 2, 0))),
        ("vec2 a = mat2(1, 2, 3, 4) * vec2(1, 0)", (1, 2)),
        ("float a[N + 1]", (0, 0, 0)),
        ("ivec2[] a = ivec2[](ivec2(1), ivec2(2.9, 3))", ((1, 1), (2, 3))),
    ],
)
def test_a_uniforms_default_is_its_initialiser_or_else_zero(read, declaration, default):
    code = read(f"const int N = 2;\nconst float HALF = 1;\nuniform {declaration};")
    assert code.uniforms["a"].default == default


def test_only_the_shaders_own_names_are_prefixed(read):
    code = read(
        "uniform float distance, time; struct A { float distance, x[2]; };\n"
        "float max(float a, float b, float c) { return max(max(a, b), c); }\n"
        "float f(A a) { return distance(a.distance, distance) + max(time, 1., 2.); }"
    )
    assert text_of(code, provided={"time"}) == (
        "uniformfloatuser_distance;structuser_A{floatdistance,x[2];};"
        "floatuser_max(floata,floatb,floatc){returnmax(max(a,b),c);}"
        "floatuser_f(user_Aa){returndistance(a.distance,user_distance)+user_max(engine_time,1.,2.);}"
    )


@pytest.mark.parametrize(
    ("log", "named"),
    [
        ("0:2(14): error: `x' undeclared", "a.glsl:7: error: `x' undeclared"),
        (
            '0(2) : error C1008: undefined variable "x"',
            'a.glsl:7: error C1008: undefined variable "x"',
        ),
        ("ERROR: 0:2: error(#143) Undeclared: x", "ERROR: a.glsl:7: error(#143) Undeclared: x"),
        ("ERROR: 0:2: 'x' : undeclared identifier", "ERROR: a.glsl:7: 'x' : undeclared identifier"),
        (
            "ERROR: 1 compilation errors.\nWARNING: 0:1: x",
            "ERROR: 1 compilation errors.\nWARNING: b:1: x",
        ),
    ],
)
def test_each_drivers_log_gets_the_users_file_and_line(log, named):
    assert Source("", ("a.glsl",), (("b", 1), ("a.glsl", 7))).name_files(log) == named


@pytest.fixture
def instance(read):
    code = read(
        "uniform float height = 2;\nuniform vec3 tint;\nuniform uint count;\nuniform bool on;\n"
        "uniform mat4 place;\nuniform vec2 points[2];\nuniform sampler2D noise;"
    )
    return ShaderInstance(ShaderFile.of(code.file), {})


def test_params_take_their_uniforms_types(instance):
    points = np.array([(1, 2), (3, 4)])
    instance.params.update(tint=glm.vec3(1, 2, 3), count=3.0, on=1, points=points)
    instance.params["place"] = glm.translate(glm.vec3(5, 6, 7))
    points[:] = 0
    bound = dict(instance.bound())
    assert [row[3] for row in bound.pop("place")] == [5, 6, 7, 1]
    assert repr(list(bound.values())) == (
        "[2.0, (1.0, 2.0, 3.0), 3, True, ((1.0, 2.0), (3.0, 4.0)), None]"
    )


def test_a_sampler_takes_any_map(instance, tmp_path):
    (image := Image.new("RGB", (3, 2))).save(tmp_path / "noise.png")
    for value in (image, tmp_path / "noise.png", np.zeros((2, 3)), TextureMap(image)):
        instance.params["noise"] = value
        assert dict(instance.bound())["noise"].picture.size == (3, 2)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        (
            "hieght",
            1,
            "main.glsl: a param names an unknown uniform 'hieght': did you mean 'height'",
        ),
        ("time", 1, "the engine sets time"),
        ("height", "1", "main.glsl:1: the param for `float height` must be a finite number"),
        ("height", float("nan"), "must be a finite number, not nan"),
        ("tint", (1, 2), "main.glsl:2: the param for `vec3 tint` must be 3 finite numbers"),
        ("count", 1.5, "must be a whole number, 0 or more"),
        ("count", -1, "must be a whole number, 0 or more"),
        ("on", 2, "must be a bool"),
        ("place", np.eye(3), "in the shape (4, 4), not an array of shape (3, 3)"),
        ("points", [(1, 2), (3,)], "`vec2 points[2]` must be finite numbers in the shape (2, 2)"),
        ("noise", 1, "must be a map"),
        ("noise", "absent.png", "there is no"),
    ],
)
def test_a_param_that_does_not_fit_is_refused_and_changes_nothing(instance, name, value, message):
    with pytest.raises(GloamError, match=re.escape(message)):
        instance.params[name] = value
    assert instance.params == {}


def test_the_lint_passes_what_is_unusual_but_valid(read):
    code = read("""
        precision highp float;
        struct A { float x, lows[2]; } a, more[2];
        float[2] pair(const in float[2] given, sampler2D map);
        float f(out int n) {
            struct B { int k; } b, c;
            for (int i = 0, j = i; i < more.length(); i++, j--) if (j > 1) n = 1; else n = b.k;
            do n++; while (n < c.k);
            switch (n) { case 1: n = 2; break; default: discard; }
            while (bool on = n > 0) n--;
            float[2] both = float[2](1., .5e1), other;
            return other[0] + both[1] + a.lows[0] + gl_FragCoord.xy.x + gl_DepthRange.far + time;
        }""")
    lint(code, {"time"})
    with pytest.raises(GloamError, match="'time' is undeclared"):
        lint(code, set())
