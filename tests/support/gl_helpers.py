"""Shorthand for calling OpenGL directly, the same on `pyglet.gl` and on a MockGL."""

import ctypes

VERTEX = """#version 330 core
void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }"""


def generate(gl, kind):
    name = gl.GLuint()
    getattr(gl, f"glGen{kind}")(1, name)
    return name.value


def integer(function, *arguments):
    value = ctypes.c_int()
    function(*arguments, value)
    return value.value


def compiled(gl, stage, source):
    shader, text = gl.glCreateShader(stage), ctypes.create_string_buffer(source.encode())
    gl.glShaderSource(shader, 1, ctypes.cast(text, ctypes.POINTER(ctypes.c_char)), None)
    gl.glCompileShader(shader)
    return shader


def use_program(gl, fragment="void main() {}", vertex=VERTEX):
    program = gl.glCreateProgram()
    stages = {gl.GL_VERTEX_SHADER: vertex, gl.GL_FRAGMENT_SHADER: f"#version 330 core\n{fragment}"}
    for stage, source in stages.items():
        gl.glAttachShader(program, shader := compiled(gl, stage, source))
        gl.glDeleteShader(shader)
    gl.glLinkProgram(program)
    gl.glUseProgram(program)
    return program


def bind_buffer(gl, target, data):
    gl.glBindBuffer(target, name := generate(gl, "Buffers"))
    gl.glBufferData(target, len(data), data, gl.GL_STATIC_DRAW)
    return name


def bind_texture(gl, internal="RGBA8", channels="RGBA", scalar="UNSIGNED_BYTE", data=None):
    """Bind a new texture of 4x4 texels."""
    internal, channels, scalar = (getattr(gl, f"GL_{it}") for it in (internal, channels, scalar))
    gl.glBindTexture(gl.GL_TEXTURE_2D, name := generate(gl, "Textures"))
    gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, internal, 4, 4, 0, channels, scalar, data)
    return name


def bind_framebuffer(gl, texture=0):
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, name := generate(gl, "Framebuffers"))
    point = gl.GL_COLOR_ATTACHMENT0
    gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, point, gl.GL_TEXTURE_2D, texture, 0)
    return name


def draw_triangle(gl):
    """Draw three vertices. With `VERTEX`, they cover the viewport."""
    gl.glBindVertexArray(generate(gl, "VertexArrays"))
    gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
