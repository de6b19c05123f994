"""A game's registered components come back from a save as they were."""

import collections
import dataclasses
import datetime
import enum
import json
import math
import random
import threading
import typing
from dataclasses import dataclass, field
from pathlib import Path

import esper
import msgspec
import numpy as np
import pytest
from pyglm import glm

from engine import Entity, GloamError, GloamWarning, Material, Vector

Item = typing.TypeVar("Item")


class Mood(enum.Enum):
    CALM, CROSS = (0, 1), (1, 0)


class Powers(enum.Flag):
    FLY, SWIM = 1, 2


class Post(typing.NamedTuple):
    guard: Entity
    hours: float


class Orders(typing.TypedDict):
    chief: typing.Annotated[Entity, "who gave them"]


@dataclass
class Box(typing.Generic[Item]):
    item: Item


@dataclass
class Holder:
    value: typing.Any = None
    target: Entity | None = None


def reopened(app, path):
    """Save, and load into a world in which every entity has another number."""
    app.save(path)
    esper.clear_database()
    for _ in range(50):
        esper.delete_entity(esper.create_entity(), immediate=True)
    app.load(path)


def round_trip(app, path, component, *classes):
    app.register(type(component), *classes)
    app.spawn(component, name="holder")
    reopened(app, path / "save.json")
    return app.get(app.find("holder"), type(component))


class Reference(int):
    """Marks, in a generated value, an int that stands for an entity."""


class Generator:
    """Makes random dataclasses, and random values for them that often stray from their hints."""

    def __init__(self, seed, entities):
        self.rng, self.entities = random.Random(seed), entities
        self.classes, self.made = [], collections.defaultdict(list)

    def hint(self, depth):
        leaves = [int, float, str, bool, Entity, Entity | None, Mood, Powers, Path, bytes, Post]
        leaves += [Vector, glm.quat, np.ndarray, datetime.date, typing.Any, Orders, *self.classes]
        if not depth or self.rng.random() < 0.4:
            return self.rng.choice(leaves)
        one, other = self.hint(depth - 1), self.hint(depth - 1)
        key = self.rng.choice([str, int, Entity, Mood, tuple[int, int]])
        return self.rng.choice(
            [
                *(list[one], tuple[one, ...], tuple[one, other], collections.deque[one], Box[one]),
                *(dict[key, one], set[key], typing.Sequence[one], int | str | list[str]),
            ]
        )

    def new_class(self):
        number, rng = len(self.classes), self.rng
        fields = [
            (f"f{number}_{n}", self.hint(2), field(init=rng.random() < 0.8, default=None))
            for n in range(rng.randrange(1, 4))
        ]

        def reset(self):
            object.__setattr__(self, fields[0][0], "reset by __post_init__")

        self.classes.append(
            dataclasses.make_dataclass(
                f"Class{number}",
                fields,
                bases=tuple(rng.sample(self.classes, min(number, rng.randrange(2)))),
                namespace={"__post_init__": reset} if rng.random() < 0.4 else {},
                slots=rng.random() < 0.3,
            )
        )

    def scalar(self):
        return self.rng.choice([None, True, -7, 2**70, 97.5, math.inf, "$ref", "\ud800é", ""])

    def value(self, hint, depth=3):
        rng = self.rng
        if hint in (Entity, Entity | None) and rng.random() < 0.9:
            return Reference(rng.choice(self.entities))
        if rng.random() < 0.1 or depth < 0:
            return rng.choice([None, 0.5, "text"])
        if self.made[hint] and rng.random() < 0.3:
            return rng.choice(self.made[hint])
        self.made[hint].append(value := self._fresh(hint, depth - 1))
        return value

    def _fresh(self, hint, depth):
        rng, origin, args = self.rng, typing.get_origin(hint), typing.get_args(hint)
        some = range(rng.randrange(4))
        if hint in self.classes:
            cls = rng.choice([it for it in self.classes if issubclass(it, hint)])
            self.made[hint].append(instance := cls())  # so that it may come to hold itself
            for it in dataclasses.fields(cls):
                setattr(instance, it.name, self.value(it.type, depth))
            return instance
        if origin is Box:
            return Box(self.value(args[0], depth))
        if origin is tuple and args[-1] is not ...:
            return tuple(self.value(it, depth) for it in args)
        if origin in (dict, set):
            keys = [self.value(args[0], depth) for _ in some]
            if origin is set:
                return rng.choice([set, frozenset])(keys)
            cls = rng.choice([dict, dict, collections.OrderedDict])
            return cls((key, self.value(args[1], depth)) for key in keys)
        if origin in (list, tuple, collections.deque, collections.abc.Sequence):
            cls = rng.choice([list, tuple, collections.deque])
            return cls(self.value(args[0], depth) for _ in some)
        makers = {
            Entity: lambda: 0,
            Entity | None: lambda: -1,
            Mood: lambda: rng.choice(list(Mood)),
            Powers: lambda: Powers(rng.randrange(4)),
            Path: lambda: rng.choice([Path("notes/a.txt"), Path.cwd() / "a.txt"]),
            bytes: lambda: rng.randbytes(3),
            Post: lambda: Post(self.value(Entity), rng.random()),
            Orders: lambda: {"chief": self.value(Entity)},
            Vector: lambda: Vector(rng.random(), 1, 2),
            glm.quat: lambda: glm.quat(rng.random(), 1, 2, 3),
            np.ndarray: lambda: np.full((len(some), 2), 3, rng.choice(["u1", "f4", "?"])),
            datetime.date: lambda: datetime.date(2001, 2, rng.randrange(1, 20)),
            typing.Any: lambda: {(1, 2): [self.scalar()], "$id": {3}, 4: Mood.CALM},
        }
        return makers.get(hint, self.scalar)()


def with_plain_ints(value, seen):
    """Return the same structure with no Reference in it, sharing what the original shares."""
    if isinstance(value, Reference):
        return int(value)
    if id(value) in seen:
        return seen[id(value)]
    cls = type(value)
    if dataclasses.is_dataclass(value):
        seen[id(value)] = twin = object.__new__(cls)
        for it in dataclasses.fields(value):
            setattr(twin, it.name, with_plain_ints(getattr(value, it.name), seen))
        return twin
    if isinstance(value, dict):
        seen[id(value)] = twin = cls()
        for key, item in value.items():
            twin[with_plain_ints(key, seen)] = with_plain_ints(item, seen)
        return twin
    if cls in (list, collections.deque, set):
        seen[id(value)] = twin = cls()
        (twin.update if cls is set else twin.extend)(with_plain_ints(it, seen) for it in value)
        return twin
    if cls in (tuple, frozenset, Post):
        items = [with_plain_ints(it, seen) for it in value]
        return Post(*items) if cls is Post else cls(items)
    return value


def assert_same(old, new, numbers, twins):
    """`numbers` maps old entities to new ones, and `twins` objects that may be shared."""
    if isinstance(old, Reference):
        assert numbers.setdefault(int(old), new) == new
        return
    assert type(new) is type(old)
    if type(old).__hash__ is None:
        if id(old) in twins:
            assert twins[id(old)] is new
            return
        assert not any(new is it for it in twins.values())
        twins[id(old)] = new
    if dataclasses.is_dataclass(old):
        for it in dataclasses.fields(old):
            assert_same(getattr(old, it.name), getattr(new, it.name), numbers, twins)
    elif isinstance(old, set | frozenset):
        assert len(old) == len(new)
        known = [it for it in old if not isinstance(it, Reference) or it in numbers]
        assert {numbers[it] if isinstance(it, Reference) else it for it in known} <= new
    elif isinstance(old, np.ndarray):
        assert (old.dtype, old.shape, old.tolist()) == (new.dtype, new.shape, new.tolist())
    elif isinstance(old, dict | list | tuple | collections.deque):
        olds, news = (list(it.items() if isinstance(it, dict) else it) for it in (old, new))
        for one, other in zip(olds, news, strict=True):
            assert_same(one, other, numbers, twins)
    else:
        assert old == new


@pytest.mark.parametrize("seed", range(40))
def test_random_dataclasses_in_a_random_world_come_back_equal(app, tmp_path, seed):
    entities = [app.spawn(name=str(number)) for number in range(8)]
    generator = Generator(seed, entities)
    for _ in range(5):
        generator.new_class()
    app.register(*generator.classes, Mood)
    gone, living = entities[:2], entities[2:]
    given, plain = [], {}
    for entity in living:
        values = (generator.value(cls) for cls in generator.rng.sample(generator.classes, 3))
        by_class = {type(it): it for it in values if dataclasses.is_dataclass(it)}
        given.append(list(by_class.values()))
        for component in by_class.values():
            esper.add_component(entity, with_plain_ints(component, plain))
    for entity in gone:
        app.destroy(entity)

    reopened(app, tmp_path / "save.json")
    numbers, twins = {old: app.find(str(entities.index(old))) for old in living}, {}
    for entity, components in zip(living, given, strict=True):
        loaded = esper.components_for_entity(numbers[entity])
        own = [it for it in loaded if type(it) in generator.classes]
        assert_same(components, own, numbers, twins)
    assert len(set(numbers.values())) == len(numbers)
    assert not any(esper.entity_exists(numbers[it]) for it in gone if it in numbers)


@dataclass
class Tool:
    name: str


@dataclass
class Sword(Tool):
    damage: int = 1


def test_a_subclass_of_a_registered_class_needs_no_registering(app, tmp_path):
    app.register(Tool)
    app.spawn(Sword("blade", 40), name="plain")
    esper.add_component(app.spawn(name="aliased"), Sword("axe", 9), Tool)
    reopened(app, tmp_path / "save.json")
    assert app.get(app.find("plain"), Sword) == Sword("blade", 40)
    assert esper.component_for_entity(app.find("aliased"), Tool) == Sword("axe", 9)


@dataclass
class Health:
    most: int
    marks: list[str] = field(default_factory=list)
    left: int = field(init=False)

    def __post_init__(self):
        if self.most < 0:
            raise ValueError("most is negative")
        self.left, self.hits = self.most, 0
        self.marks.append("born")


def test_post_init_does_not_run_again_on_what_a_save_holds(app, tmp_path):
    health = Health(100)
    health.most, health.left, health.hits = -1, 7, 3
    loaded = round_trip(app, tmp_path, health)
    assert vars(loaded) == {"most": -1, "marks": ["born"], "left": 7, "hits": 3}


@pytest.mark.parametrize(
    ("version", "written", "expected"),
    [
        (2, {"most": 5}, (5, ["born"])),
        (1, {"most": 5, "left": 2}, (2, ["born"])),
        (1, {"most": 5, "marks": ["born"], "left": 2}, (2, ["born"])),
    ],
)
def test_post_init_fills_in_what_a_file_leaves_out(app, tmp_path, version, written, expected):
    file = tmp_path / "level.json"
    file.write_text(json.dumps({"version": version, "entities": [{"id": "a", "Health": written}]}))
    app.register(Health)
    health = app.get(app.load(file)["a"], Health)
    assert (health.left, health.marks, health.hits) == (*expected, 0)


def test_post_init_makes_again_what_cannot_be_written(app, tmp_path):
    @dataclass
    class Door:
        opened: int = 0

        def __post_init__(self):
            self.lock, self.opened, self.knocks = threading.Lock(), 0, []

    door = Door()
    door.opened, door.knocks = 2, [1.5]
    loaded = round_trip(app, tmp_path, door)
    assert (loaded.opened, loaded.knocks, loaded.lock.locked()) == (2, [1.5], False)


def test_an_attribute_that_is_no_field_and_cannot_be_written_is_named(app, tmp_path):
    holder = Holder()
    holder.callback = print
    with pytest.warns(GloamWarning, match=r"without Holder\.callback"):
        round_trip(app, tmp_path, holder)


def test_random_generators_and_containers_keep_their_behaviour(app, tmp_path):
    values = [random.Random(1), np.random.default_rng(2), collections.deque([1], maxlen=1)]
    loaded = round_trip(app, tmp_path, Holder([*values, collections.defaultdict(list)])).value
    assert [it.random() for it in loaded[:2]] == [it.random() for it in values[:2]]
    assert (loaded[2].maxlen, loaded[3]["new"]) == (1, [])


def test_a_reference_to_an_entity_that_is_gone_stays_gone(app, tmp_path):
    app.destroy(victim := app.spawn())
    loaded = round_trip(app, tmp_path, Holder("kept", victim))
    later = [app.spawn() for _ in range(100)]
    assert loaded.value == "kept"
    assert loaded.target not in [*later, None]
    assert not esper.entity_exists(loaded.target)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([1, {"on_hit": print}], r"Holder\.value\[1\]\['on_hit'\] holds a builtin_function"),
        (Tool("saw"), r"Holder\.value holds a Tool that no hint names: register it"),
        (np.array([None]), r"Holder\.value holds a ndarray"),
        (collections.defaultdict(lambda: 1), r"Holder\.value is a defaultdict of"),
    ],
)
def test_a_field_that_cannot_be_written_fails_the_save_by_name(app, tmp_path, value, message):
    (file := tmp_path / "save.json").write_text("the old save")
    app.register(Holder)
    app.spawn(Holder(value))
    with pytest.raises(GloamError, match=message):
        app.save(file)
    assert file.read_text() == "the old save"


def test_entities_that_shared_an_engine_component_still_do(app, tmp_path):
    paint = Material(color="#ff0000")
    for name in "ab":
        app.spawn("cube", paint, name=name)
    app.spawn("cube", Material(color="#ff0000"), name="c")
    reopened(app, tmp_path / "save.json")
    app.get(app.find("a"), Material).color = (0, 1, 0)
    assert [app.get(app.find(it), Material).color[1] for it in "abc"] == [1, 1, 0]


def test_version_1_values_are_read_by_their_hints_and_a_dollar_means_nothing(app, tmp_path):
    hints = [("speed", float), ("prices", dict[str, int]), ("owed", dict[Entity, int | None])]
    hints += [("levels", dict[int, tuple[int, int]]), ("grid", list[np.ndarray]), ("post", Post)]
    app.register(shop := dataclasses.make_dataclass("Shop", hints))
    written = {"speed": 2, "prices": {"$ref": 1}, "owed": {"a": None}, "levels": {"3": [1, 2]}}
    written |= {"grid": [[1, 2]], "post": ["a", 8]}
    file = tmp_path / "save.json"
    file.write_text(json.dumps({"version": 1, "entities": [{"id": "a", "Shop": written}]}))
    read = app.get(entity := app.load(file)["a"], shop)
    assert (repr(read.speed), read.prices, read.owed) == ("2.0", {"$ref": 1}, {entity: None})
    assert (read.levels, read.grid[0].tolist(), read.post) == ({3: (1, 2)}, [1, 2], (entity, 8))


class Sleep(msgspec.Struct, tag=True):
    hours: int


class Eat(msgspec.Struct, tag=True):
    guest: Entity


def test_version_1_opens_with_subclasses_and_tagged_structs(app, tmp_path):
    hints = [("tools", list[Tool]), ("plan", Eat | Sleep)]
    app.register(kit := dataclasses.make_dataclass("Kit", hints))
    tools = [{"name": "blade", "damage": 4}, {"name": "odd", "weight": 2}]
    entity = {"id": "a", "Kit": {"tools": tools, "plan": {"type": "Sleep", "hours": 8}}}
    (file := tmp_path / "save.json").write_text(json.dumps({"version": 1, "entities": [entity]}))
    assert app.get(app.load(file)["a"], kit) == kit([Sword("blade", 4), Tool("odd")], Sleep(8))


def test_an_entity_in_a_class_that_is_not_walked_fails_the_save(app, tmp_path):
    app.register(kit := dataclasses.make_dataclass("Kit", [("plan", Eat)]))
    app.spawn(kit(Eat(app.spawn())))
    with pytest.raises(GloamError, match=r"Kit\.plan holds entities in a Eat"):
        app.save(tmp_path / "save.json")


def test_an_entity_is_found_through_a_generic_base_class(app, tmp_path):
    @dataclass
    class Leash(Box[Entity]):
        length: int = 1

    assert round_trip(app, tmp_path, Leash(app.spawn(name="dog"))).item == app.find("dog")


def test_hashable_objects_may_be_in_each_others_sets(app, tmp_path):
    @dataclass(unsafe_hash=True)
    class Person:
        friends: set["Person"] = field(compare=False)
        name: str

    ann = Person({bob := Person(set(), "bob")}, "ann")
    bob.friends.add(ann)
    [friend] = (loaded := round_trip(app, tmp_path, ann)).friends
    assert loaded in friend.friends


def test_a_long_chain_comes_back(app, tmp_path):
    chain = None
    for _ in range(300):
        chain = Holder(chain)
    links, loaded = 0, round_trip(app, tmp_path, chain)
    while loaded:
        links, loaded = links + 1, loaded.value
    assert links == 300


def test_a_subclass_with_an_unknown_hint_matters_only_if_it_is_saved(app, tmp_path):
    base = dataclasses.make_dataclass("Base", [("size", int)])
    odd = dataclasses.make_dataclass("Odd", [("part", "NeverImported")], bases=(base,))
    assert round_trip(app, tmp_path, base(3)).size == 3
    app.spawn(odd(1, 2))
    with pytest.raises(GloamError, match="Odd has a field of an unknown type"):
        app.save(tmp_path / "save.json")
