"""Lets a shipped game act as its own decoder process. PyInstaller runs this before the game.

See engine/resources/codecs/decoder_process.py.
"""

import sys

vars(sys)["_gloam_decoder_flag"] = "--gloam-serve-decoders"

if sys.argv[1:] == [vars(sys)["_gloam_decoder_flag"]]:
    from engine.resources.codecs import native

    native.serve()
    sys.exit()
