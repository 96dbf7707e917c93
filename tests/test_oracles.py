import subprocess
import sys

import numpy as np
import pytest

from sparseband import InputError, Item, oracles
from sparseband.planted import plant

WORLD = plant(6000, 12, 3, distribution="laplace")
ITEMS = [Item(id=str(row), data={"vector": x.tolist()}) for row, x in enumerate(WORLD.pool)]
MARGINS = np.abs(WORLD.pool @ WORLD.weights)
NOISY = {
    "bounded": lambda seed: oracles.bounded_noise(WORLD.weights, 0.2, seed=seed),
    "instance": lambda seed: oracles.instance_noise(WORLD.weights, 0.4, seed=seed),
    "adversarial": lambda seed: oracles.adversarial_noise(
        WORLD.weights, 0.05, WORLD.pool, seed=seed
    ),
}


def mistakes(oracle):
    return (np.array(oracle(ITEMS)) == "positive") != WORLD.is_positive(WORLD.pool)


def test_noiseless_answers_with_the_side_of_the_halfspace():
    oracle = oracles.noiseless([2, -1], classes=["ham", "spam"])
    items = [Item(id="a", data={"vector": vector}) for vector in ([1, 1], [0, 1], [1, 2])]
    assert oracle(items) == ["spam", "ham", "ham"]
    assert oracle([]) == []


def test_bounded_noise_is_the_same_near_and_far():
    wrong = mistakes(NOISY["bounded"](0))
    assert wrong[MARGINS < 0.5].mean() == pytest.approx(0.2, abs=0.03)
    assert wrong[MARGINS > 0.5].mean() == pytest.approx(0.2, abs=0.03)


def test_instance_noise_depends_on_the_item_and_keeps_its_bound():
    rates = np.mean([mistakes(NOISY["instance"](seed)) for seed in range(3)], axis=0)
    assert 0.15 < rates[MARGINS < 0.3].mean() < 0.4
    assert rates[MARGINS > 2.5].mean() < 0.02


def test_the_adversary_spends_its_share_exactly_and_at_the_boundary():
    wrong = mistakes(NOISY["adversarial"](0))
    assert wrong.sum() == 300
    assert MARGINS[wrong].mean() < MARGINS.mean() / 4
    assert not mistakes(oracles.adversarial_noise(WORLD.weights, 0, WORLD.pool)).any()


@pytest.mark.parametrize("make", NOISY.values(), ids=NOISY)
def test_an_answer_depends_on_the_item_and_the_seed_alone(make):
    answers = make(1)(ITEMS[:500])
    again = make(1)
    assert [again([item])[0] for item in reversed(ITEMS[:500])] == answers[::-1]
    assert make(2)(ITEMS[:500]) != answers


def test_a_truth_column_answers_by_id_and_abstains_where_it_is_empty(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("id,text,Verdict\n007,win cash now,1\n8,see you soon,0\n9,who knows,\n")
    oracle = oracles.truth_column(path, "verdict")
    assert oracle([Item(id=name, data={}) for name in ("9", "007", "8")]) == [None, "1", "0"]
    with pytest.raises(InputError, match="no row with the id '7'"):
        oracle([Item(id="7", data={})])
    with pytest.raises(InputError, match="'answer'"):
        oracles.truth_column(path, "answer")


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: oracles.bounded_noise([1, 0], 0.5), "below 0.5"),
        (lambda: oracles.noiseless([0, 0]), "not all zero"),
        (lambda: oracles.noiseless([1], classes=["one"]), "two classes"),
        (lambda: oracles.noiseless([1, 0])(ITEMS[:1]), "no `vector` of 2 numbers"),
        (lambda: oracles.adversarial_noise([1, 0], 0.1, WORLD.pool), "rows of 2 numbers"),
    ],
)
def test_bad_input_is_named(action, cause):
    with pytest.raises(InputError, match=cause):
        action()


def test_importing_them_does_not_load_the_server():
    check = (
        "import sys, sparseband.oracles, sparseband.planted;"
        "sys.exit('sparseband.service' in sys.modules or 'sqlalchemy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
