"""Repeats one of the sandbox's edits in a scene document."""

from engine.sandbox.document_edit.entries import new_id
from engine.sandbox.document_edit.families import FamilyEdit
from engine.sandbox.document_edit.fields import Cells, FieldEdit, engine_class

__all__ = ["Cells", "DocumentEdit", "engine_class", "new_id"]


class DocumentEdit(FieldEdit, FamilyEdit):
    """One edit's changes to one document. Each method follows the same change to the world.

    An entity that the document lacks is added when it is edited if `adopts`. Otherwise it belongs
    to a script, and the edit is left out.
    """
