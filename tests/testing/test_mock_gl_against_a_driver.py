"""The mock has what OpenGL 3.3 core has, and answers and refuses as a real driver does."""

import contextlib
import ctypes
import re

import numpy as np
import pytest

import gl_helpers
from engine.platform import open_offscreen
from engine.platform.context import pyglet_module
from engine.testing import MisuseError, MockGL
from engine.testing.opengl.memory import TYPES
from engine.testing.opengl.registry import PARAMETERS
from engine.testing.opengl.state import _VALUES
from gl_helpers import bind_buffer, bind_texture, draw_triangle, generate, integer, use_program
from host import pyglet_source


@pytest.fixture(scope="module")
def context(real_gl):
    with contextlib.closing(open_offscreen()) as context:
        yield context


@pytest.fixture
def driver(context):
    context.make_current()
    return context.gl


@pytest.fixture
def core_profile(driver):
    profile = integer(driver.glGetIntegerv, driver.GL_CONTEXT_PROFILE_MASK)
    if not profile & driver.GL_CONTEXT_CORE_PROFILE_BIT:
        pytest.skip("the driver gives a compatibility context, as on Windows")


def names_in(gl, start):
    return {name for name in dir(gl) if name.startswith(start)}


def test_it_has_the_functions_of_gl_3_3_core_and_no_others(gl):
    needs = dict(re.findall(r"link_function\('(\w+)'.*requires=(.*)\)", pyglet_source("gl/gl.py")))
    packed_fixed_function = re.compile(r"gl(Vertex|(Multi)?TexCoord|Normal|(Secondary)?Color)P\d")
    core = {name for name, version in needs.items() if re.search(r" [123]\.", version)}
    core = {name for name in core if not packed_fixed_function.match(name)} - {"glGetPointerv"}
    assert names_in(gl, "gl") == core
    assert len(core) == 344


def test_its_constants_and_parameters_are_pyglets(gl, real_gl):
    real, constants = pyglet_module("gl"), names_in(gl, "GL_")
    assert len(constants) == 818
    assert not {"GL_QUADS", "GL_COMPUTE_SHADER", "GL_TEXTURE_MAX_ANISOTROPY"} & constants
    assert {name for name in constants if getattr(gl, name) != getattr(real, name)} == set()
    for name, parameters in PARAMETERS.items():
        kinds = getattr(getattr(real, name), "argtypes", None)  # Windows finds them when called
        for parameter, kind in zip(parameters, kinds, strict=True) if kinds else ():
            assert "*" in parameter or parameter == "sync" or TYPES[parameter] is kind, name


def test_a_new_context_has_a_drivers_settings_and_no_higher_limits(gl, core_profile):
    own = re.compile(r"RANGE|GRANULARITY|NUM_|COMPRESSED|TIME|VIEWPORT|BOX|DOUBLE|QUADS|MASK|SUBPI")
    names = {getattr(gl, name): name for name in names_in(gl, "GL_")}
    with contextlib.closing(open_offscreen()) as context:
        for what in _VALUES:
            mocked, real = (ctypes.c_double * 999)(), (ctypes.c_double * 999)()
            gl.glGetDoublev(what, mocked)
            context.gl.glGetDoublev(what, real)
            if names[what].startswith(("GL_MAX", "GL_MIN", "GL_UNIFORM_BUFFER_OFFSET")):
                assert abs(mocked[0]) <= abs(real[0]) or "ALIGNMENT" in names[what], names[what]
            elif not own.search(names[what]):
                assert list(mocked) == list(real), names[what]


# Lines of Python with GL's names, and a part of what the mock says.
REFUSED = [
    ("glEnable(GL_TEXTURE_2D)", "not a capability"),
    ("glBlendFunc(GL_ONE, GL_LESS)", "not a blend factor"),
    ("glBlendEquation(GL_ONE)", "not a blend equation"),
    ("glDepthFunc(GL_FRONT)", "not a comparison"),
    ("glStencilOp(GL_KEEP, GL_KEEP, GL_ALWAYS)", "not a stencil operation"),
    ("glLineWidth(2)", "no lines 2 wide"),
    ("glPointSize(0)", "over 0"),
    ("glPolygonMode(GL_FRONT, GL_LINE)", "one polygon mode"),
    ("glViewport(0, 0, -1, 1)", "cannot be -1x1"),
    ("glPixelStorei(GL_PACK_ALIGNMENT, 3)", "cannot be 3"),
    ("glClear(1)", "only the bits"),
    ("glGetString(GL_EXTENSIONS)", "no string"),
    ("integer(glGetIntegerv, GL_RGBA)", "nothing that glGet reports"),
    ("glBindBuffer(GL_ARRAY_BUFFER, 9999)", "never made"),
    ("glBindBuffer(GL_TEXTURE_2D, 0)", "not a target for buffers"),
    ("glBufferData(GL_COPY_READ_BUFFER, 4, None, GL_STATIC_DRAW)", "no buffer is bound"),
    ("buffer(); glBufferData(GL_ARRAY_BUFFER, 4, None, GL_FLOAT)", "not a usage"),
    ("buffer(); glBufferSubData(GL_ARRAY_BUFFER, 14, 4, bytes(4))", "outside a buffer of 16"),
    ("buffer(); glUnmapBuffer(GL_ARRAY_BUFFER)", "not mapped"),
    ("buffer(); [glMapBuffer(GL_ARRAY_BUFFER, GL_READ_ONLY) for _ in 'ab']", "is mapped"),
    ("buffer(); glMapBufferRange(GL_ARRAY_BUFFER, 0, 4, 1 | 4)", "not a way to map"),
    ("buffer(); glCopyBufferSubData(*[GL_ARRAY_BUFFER] * 2, 0, 4, 8)", "over itself"),
    ("glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer(), 1, 4)", "no multiple"),
    ("array(); buffer(); glVertexAttribPointer(0, 5, GL_FLOAT, 0, 0, 0)", "5 parts"),
    ("array(); buffer(); glVertexAttribIPointer(0, 1, GL_FLOAT, 0, 0)", "integer attribute"),
    ("glBindTexture(GL_TEXTURE_3D, bind_texture())", "another target"),
    ("glDeleteTextures(1, GLuint(it := bind_texture())); glBindTexture(GL_TEXTURE_2D, it)", "del"),
    ("bind_texture('RGBA32UI')", "does not suit"),
    ("bind_texture('DEPTH_COMPONENT24')", "does not suit"),
    ("bind_texture('FLOAT')", "not an internal format"),
    ("bind_texture(scalar='UNSIGNED_SHORT_5_6_5')", "cannot be of the type"),
    ("buffer(GL_PIXEL_UNPACK_BUFFER); bind_texture()", "outside a buffer"),
    ("bind_texture(); glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, 0x2900)", "not a wrap"),
    ("bind_texture(); glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, 0)", "not a param"),
    ("bind_texture(); glTexSubImage2D(GL_TEXTURE_2D, 1, 0, 0, 1, 1, *PIXELS)", "no image"),
    ("bind_texture(*INTEGERS); glGenerateMipmap(GL_TEXTURE_2D)", "cannot be filtered"),
    ("glSamplerParameteri(generate('Samplers'), GL_TEXTURE_MAX_LEVEL, 0)", "not a parameter"),
    ("bind_framebuffer(); glClear(GL_COLOR_BUFFER_BIT)", "MISSING_ATTACHMENT"),
    ("bind_framebuffer(bind_texture(*DEPTHS)); glClear(0x100)", "INCOMPLETE_ATTACHMENT"),
    ("bind_framebuffer(bind_texture()); glDrawBuffer(GL_BACK)", "not a colour buffer"),
    ("bind_framebuffer(bind_texture(*INTEGERS)); glReadPixels(0, 0, 1, 1, *PIXELS)", "not suit"),
    ("glBlitFramebuffer(*[0, 0, 1, 1] * 2, GL_DEPTH_BUFFER_BIT, GL_LINEAR)", "cannot filter"),
    ("glUseProgram(glCreateProgram())", "not linked"),
    ("glCreateShader(GL_FLOAT)", "not a shader stage"),
    ("glUseProgram(0); glUniform1f(0, 1)", "no program"),
    ("glUniform1i(uniform('float'), 1)", "not an int"),
    ("glUniform1f(uniform('int'), 1)", "not a float"),
    ("glUniform1ui(uniform('int'), 1)", "not a uint"),
    ("glUniform1fv(uniform('float'), 2, (GLfloat * 2)())", "no room"),
    ("glUniformMatrix2fv(uniform('float'), 1, 0, (GLfloat * 4)())", "not a mat2"),
    ("uniform('float'); glUniform1f(50, 1)", "no uniform at 50"),
    ("use_program(); array(); glDrawArrays(7, 0, 4)", "not a primitive"),
    ("use_program(); array(); glDrawArrays(GL_POINTS, 0, -1)", "negative"),
    ("use_program(); glBindVertexArray(0); glDrawArrays(GL_POINTS, 0, 1)", "no vertex array"),
    ("array(); buffer(0x8893); glDrawElements(GL_POINTS, 1, GL_FLOAT, 0)", "not a type for ind"),
    ("use_program(); glBeginTransformFeedback(GL_POINTS)", "no outputs"),
    ("glEndQuery(GL_SAMPLES_PASSED)", "no query"),
    ("integer(glGetQueryObjectiv, generate('Queries'), GL_QUERY_RESULT)", "has not ended"),
    ("glEndConditionalRender()", "has not begun"),
    ("glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 1)", "and 0"),
]
# Mesa reports no error for these, but ctypes or GL forbids them, or the result is undefined.
UNDEFINED = [
    ("glBindVertexArray(0); glEnableVertexAttribArray(0)", "no vertex array"),
    ("glClear()", "takes 1 arguments, not 0"),
    ("glClear(1.5)", "argument 1 is a GLbitfield, not a float"),
    ("glGetIntegerv(GL_VIEWPORT, (GLfloat * 4)())", r"argument 2 is a GLint\*"),
    ("glGetIntegerv(GL_VIEWPORT, GLint())", "needs 16 bytes, but was given 4"),
    ("glGetUniformLocation(use_program(), 'text')", "not a str"),
    ("bind_texture(data=bytes(32))", "needs 64 bytes"),
    ("bind_texture(data=16)", "not the address"),
    ("bind_framebuffer(bind_texture(*INTEGERS)); glClear(0x4000)", "needs glClearBuffer"),
    ("bind_texture(); use_program('uniform sampler2D a;' + MAIN); draw_triangle()", "mipmaps"),
    ("use_program('uniform B { vec4 a; };' + MAIN); draw_triangle()", "block B needs"),
    ("bind_framebuffer(bind_texture()); use_program('out int a;' + MAIN); draw_triangle()", "into"),
    ("use_program('in vec2 a; void main() { a.x; }')", "no output of the stage before"),
    ("use_program('')", "void main"),
    ("attribute('int'); glDrawArrays(GL_POINTS, 0, 1)", "needs glVertexAttribIPointer"),
    ("attribute('float'); glDrawArrays(GL_POINTS, 2, 3)", "reads past its buffer"),
    ("attribute('float'); buffer(0x8893, b'\\0\\4'); glDrawElements(0, 2, 0x1401, 0)", "past its"),
]


def run(lines, gl):
    def uniform(kind):
        source = f"uniform {kind} a; out vec4 color; void main() {{ color = vec4(a); }}"
        return gl.glGetUniformLocation(use_program(gl, source), b"a")

    def array():
        gl.glBindVertexArray(generate(gl, "VertexArrays"))

    def buffer(target=gl.GL_ARRAY_BUFFER, data=bytes(16)):
        return bind_buffer(gl, target, data)

    def attribute(kind):
        use_program(gl, vertex=f"#version 330\nin {kind} a; void main() {{}}")
        array(), buffer(), gl.glEnableVertexAttribArray(0)
        gl.glVertexAttribPointer(0, 1, gl.GL_FLOAT, False, 0, 0)

    def on_gl(helper):
        return lambda *arguments, **options: getattr(gl_helpers, helper)(gl, *arguments, **options)

    helpers = ("generate", "use_program", "bind_texture", "bind_framebuffer", "draw_triangle")
    names = {word: getattr(gl, word) for word in re.findall(r"\b(?:gl|GL)\w+", lines)}
    names |= {helper: on_gl(helper) for helper in helpers}
    names |= {it.__name__: it for it in (uniform, array, buffer, attribute, integer)}
    names["PIXELS"] = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, (gl.GLubyte * 4)()
    names["INTEGERS"], names["MAIN"] = ("RGBA8UI", "RGBA_INTEGER"), "void main() {}"
    names["DEPTHS"] = "DEPTH_COMPONENT24", "DEPTH_COMPONENT"
    exec(lines, names)


@pytest.mark.parametrize(("lines", "cause"), REFUSED + UNDEFINED)
def test_misuse_raises_and_names_its_cause(gl, lines, cause):
    with pytest.raises(MisuseError, match=cause):
        run(lines, gl)


def test_a_driver_refuses_the_same_calls(driver, core_profile):
    def is_refused(lines):
        for target in ("ARRAY", "PIXEL_UNPACK"):
            driver.glBindBuffer(getattr(driver, f"GL_{target}_BUFFER"), 0)
        driver.glBindFramebuffer(driver.GL_FRAMEBUFFER, 0)
        assert not driver.glGetError()
        run(lines, driver)
        return driver.glGetError()

    assert [lines for lines, _ in REFUSED if not is_refused(lines)] == []


SHADER = """
#define TWICE(x) (2 * (x))  // uniform float in_a_comment;
#define MODE 2
const int SOME = TWICE(1) + 1, MORE = SOME * 2;
struct Cone { vec2 angles; sampler2D cookie; };
struct Lamp { vec3 place; float reach[2]; Cone cone; };
/* uniform float in_a_long_comment;
   { */
#if MODE == 1
uniform int skipped;
#elif defined(MODE) && !defined OTHER
uniform highp float first = 0.5 * SOME, second[MORE];
#else
#error not reached
#endif
uniform Lamp lamps[2];
uniform mat2x3 wide = mat2x3(1, 2, 3, 4, 5, 6);
uniform
    uvec2 split;
uniform bool flags[] = bool[](true, false);
struct Pair { vec2 a; mat3 b; };
layout(std140) uniform Block {
    float x; vec3 y; float z; Pair pairs[2]; vec2 list[3]; layout(row_major) mat2x3 rows; int last;
} block;
out vec4 color;
float of(Lamp it) { return it.place.x + it.reach[1] + texture(it.cone.cookie, it.cone.angles).x; }
void main() {
    color = vec4(first + second[5], of(lamps[0]) + of(lamps[1]), wide[1].z + split.x, flags[1]);
    color *= block.x;
}"""


def uniforms_of(gl, program):
    found = {}
    for index in range(integer(gl.glGetProgramiv, program, gl.GL_ACTIVE_UNIFORMS)):
        name, values = ctypes.create_string_buffer(64), (ctypes.c_float * 16)()
        gl.glGetActiveUniformName(program, index, 64, None, name)
        facts = ("TYPE", "SIZE", "OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE", "IS_ROW_MAJOR")
        asked = (gl.glGetActiveUniformsiv, program, 1, gl.GLuint(index))
        if (location := gl.glGetUniformLocation(program, name)) >= 0:
            gl.glGetUniformfv(program, location, values)
        found[name.value] = [integer(*asked, getattr(gl, f"GL_UNIFORM_{it}")) for it in facts]
        found[name.value] += list(values)
    size = integer(gl.glGetActiveUniformBlockiv, program, 0, gl.GL_UNIFORM_BLOCK_DATA_SIZE)
    return found, size


def test_it_finds_the_uniforms_that_a_compiler_finds(gl, driver):
    mocked, real = (uniforms_of(it, use_program(it, SHADER)) for it in (gl, driver))
    assert len(real[0]) == 23
    assert mocked == real


@pytest.mark.parametrize(
    ("source", "log"),
    [
        ("void main() {}", "0:1.* must start with"),
        ("#version 420\nvoid main() {}", "420 is not supported"),
        ("#version 330\n/*\n*/\nuniform flaot a;", "0:4.*flaot"),
        ("#version 330\n#line 20 3\n\nuniform float a\nuniform float b;", "3:21.*syntax"),
        ("#version 330\nvoid main() {\n", "0:2.*never closed"),
        ("#version 330\n#if 1\n#error so\n#endif", "0:3.*#error so"),
        ("#version 330\nuniform float a[b];", "`b` is not a constant"),
    ],
)
def test_a_mistake_outside_functions_fails_the_compile(gl, source, log):
    shader = gl_helpers.compiled(gl, gl.GL_FRAGMENT_SHADER, source)
    gl.glGetShaderInfoLog(shader, 200, None, text := ctypes.create_string_buffer(200))
    assert not integer(gl.glGetShaderiv, shader, gl.GL_COMPILE_STATUS)
    assert re.search(log, text.value.decode())


def through_pixel_buffers(gl):
    """Upload a part of a buffer into a texture, read that back into another, and return it."""
    bind_texture(gl, data=bytes(64))
    bind_buffer(gl, gl.GL_PIXEL_UNPACK_BUFFER, bytes(range(200)))
    layout = {gl.GL_UNPACK_ROW_LENGTH: 5, gl.GL_UNPACK_ALIGNMENT: 8, gl.GL_UNPACK_SKIP_ROWS: 1}
    for setting, value in layout.items():
        gl.glPixelStorei(setting, value)
    gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 1, 2, 3, 2, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, 8)
    bind_buffer(gl, gl.GL_PIXEL_PACK_BUFFER, bytes(64))
    gl.glGetTexImage(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
    fence = gl.glFenceSync(gl.GL_SYNC_GPU_COMMANDS_COMPLETE, 0)
    while gl.glClientWaitSync(fence, gl.GL_SYNC_FLUSH_COMMANDS_BIT, 0) == gl.GL_TIMEOUT_EXPIRED:
        pass
    return ctypes.string_at(gl.glMapBuffer(gl.GL_PIXEL_PACK_BUFFER, gl.GL_READ_ONLY), 64)


def test_pixels_go_through_buffers_as_on_a_driver(gl, real_gl):
    with contextlib.closing(open_offscreen()) as context:
        real = through_pixel_buffers(context.gl)
    assert any(real)
    assert through_pixel_buffers(gl) == real


def test_numbers_of_numpy_and_ctypes_are_taken_and_recorded_as_given(gl):
    program = use_program(gl, "uniform vec2 a[3]; uniform int b; void main() {}")
    gl.glUniform2f(gl.glGetUniformLocation(program, b"a[1]"), np.float32(2), gl.GLfloat(3))
    gl.glUniform1i(location := gl.glGetUniformLocation(program, b"b"), four := np.int64(4))
    assert gl.calls[-1] == ("glUniform1i", (location, four))
    draw_triangle(gl)
    assert gl.draws[0].uniforms["a"].tolist() == [[0, 0], [2, 3], [0, 0]]
    assert gl.draws[0].uniforms["b"] == 4


@pytest.mark.parametrize("number", [0, 1])
def test_any_call_with_plain_arguments_is_either_taken_or_refused(number):
    for name, parameters in PARAMETERS.items():
        gl = MockGL()
        use_program(gl, "uniform vec4 a; void main() {}")
        draw_triangle(gl)
        arguments = []
        for parameter in parameters:
            kind = TYPES[parameter.rstrip("*")]
            for _ in range(parameter.count("*") - 1):
                kind = ctypes.POINTER(kind)
            arguments.append(((kind or ctypes.c_int) * 16)() if "*" in parameter else number)
        with contextlib.suppress(MisuseError):
            getattr(gl, name)(*arguments)
        assert gl.calls[-1][0] == name
