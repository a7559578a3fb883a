"""The sampling ops against float64 arithmetic. The conformance cases hold them to their exact bits."""

import numpy as np
import pytest
import tadpole

SLACK = 1e-5
VOCABULARY = 50_257


def probabilities(logits, temperature):
    weights = np.exp((logits - logits.max()) / temperature)
    return weights / weights.sum()


def check_row(logits, uniform, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0, mask=None):
    """Each threshold may be off by SLACK, and nothing else may."""
    settings = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p, "mask": mask}
    kept = np.isfinite(tadpole.filter_logits(logits, **settings))
    exact = logits.astype(np.float64) if mask is None else np.where(mask, logits.astype(np.float64), -np.inf)
    ranking = np.argsort(-exact, kind="stable")[: top_k or None]
    ranking = ranking[np.isfinite(exact[ranking])]
    ranked = probabilities(exact[ranking], temperature)

    def count(slack):
        nucleus = np.searchsorted(np.cumsum(ranked), top_p + slack) + 1 if top_p < 1 else len(ranked)
        return max(1, min(nucleus, np.sum(ranked >= ranked[0] * min_p * (1 - slack))))

    assert count(-SLACK) <= kept.sum() <= count(SLACK)
    assert kept[ranking[: kept.sum()]].all()

    token, logprob = tadpole.sample(logits, uniform, **settings)
    shares = probabilities(np.where(kept, exact, -np.inf), temperature)
    assert kept[token]
    assert shares[:token].sum() - SLACK <= uniform <= shares[: token + 1].sum() + SLACK
    assert logprob == pytest.approx(np.log(shares[token]), abs=SLACK)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("spread", [0.0, 0.3, 3.0, 30.0])
def test_every_stage_agrees_with_float64(dtype, spread):
    random = np.random.default_rng(1)
    for _ in range(12):
        logits = (random.standard_normal(VOCABULARY) * spread - 20).astype(dtype)
        check_row(
            logits,
            random.random(),
            temperature=random.choice([0.1, 0.8, 1.0, 5.0]),
            top_k=random.choice([0, 0, 0, 50, 20_000]),
            top_p=random.choice([1.0, 0.3, 0.9, 0.999]),
            min_p=random.choice([0.0, 0.0, 1e-12, 0.05]),
            mask=None if random.random() < 0.5 else random.random(VOCABULARY) < random.choice([0.001, 0.5]),
        )


@pytest.mark.parametrize("gap", [12.0, 15.0, 22.0, 27.0])
def test_a_long_tail_of_unlikely_tokens_keeps_its_share(gap):
    logits = np.full(2_000_000, -gap, np.float32)
    logits[1_000_000] = 0
    total = 1 + (len(logits) - 1) * np.exp(-gap)
    before = 1_000_000 * np.exp(-gap) / total
    for uniform in (max(before - SLACK, 0.0), before + SLACK):
        token, logprob = tadpole.sample(logits, uniform)
        assert (token == 1_000_000) == (uniform > before)
        assert logprob == pytest.approx(logits[token] - np.log(total), abs=SLACK)


@pytest.mark.parametrize(
    ("dtype", "scale"), [(np.float32, 1e-40), (np.float32, 1e38), (np.float64, 1e-310), (np.float64, 5e307)]
)
def test_extreme_logits_at_a_matching_temperature_keep_their_distribution(dtype, scale):
    plain = np.array([-3.0, 3.0, 1.0, 2.0])
    shares = probabilities(plain, 1.0)
    uniform = np.cumsum(shares) - shares / 2
    tokens, logprobs = tadpole.sample(
        np.tile((plain * scale).astype(dtype), (4, 1)), uniform, temperature=scale
    )
    assert tokens.tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(logprobs, np.log(shares), atol=1e-4)


def test_a_row_gives_the_same_bits_alone_as_in_a_mixed_batch():
    random = np.random.default_rng(2)
    logits = random.standard_normal((12, VOCABULARY), np.float32) * 3
    uniform = random.random(12)
    settings = {
        "temperature": random.choice([0.0, 0.7, 2.0], 12),
        "top_k": random.choice([0, 40, 3000], 12),
        "top_p": random.choice([1.0, 0.9], 12),
    }
    tokens, logprobs = tadpole.sample(logits, uniform, **settings)
    for row in range(12):
        alone = tadpole.sample(logits[row], uniform[row], **{name: at[row] for name, at in settings.items()})
        assert (alone.tokens, alone.logprobs) == (tokens[row], logprobs[row])


def test_the_longest_row_is_sampled_and_a_longer_one_refused():
    token, logprob = tadpole.sample(np.zeros(2**24 - 1, np.float16), 0.5)
    assert token == 2**23 - 1
    assert logprob == pytest.approx(-np.log(2**24 - 1))
    with pytest.raises(ValueError, match="at most 16777215 tokens"):
        tadpole.sample(np.broadcast_to(np.float16(0), 2**24), 0.5)


def test_penalties_in_place_agree_with_counting():
    random = np.random.default_rng(3)
    logits = random.standard_normal((3, VOCABULARY), np.float32)
    history = random.zipf(1.3, (3, 5000)) % VOCABULARY - 1
    counts = np.stack([np.bincount(ids[ids >= 0], minlength=VOCABULARY) for ids in history])
    exact = logits.astype(np.float64)
    penalized = np.where(exact > 0, exact / 1.3, exact * 1.3) - (counts * 0.1 + 0.5)
    expected = np.where(counts > 0, penalized, exact).astype(np.float32)
    tadpole.penalize(logits, history, repetition=1.3, frequency=0.1, presence=0.5, out=logits)
    np.testing.assert_array_equal(logits, expected)


@pytest.mark.parametrize("vocabulary", [70, "v"])
def test_a_stored_step_equals_the_calls_and_penalizes_in_place(vocabulary):
    def step(logits, history, uniform, top_p, allowed):
        penalized = tadpole.penalize(tadpole.cast(logits, "float32"), history, repetition=1.5)
        return tadpole.sample(penalized, uniform, temperature=0.8, top_p=top_p, mask=allowed, packed=True)

    traced = tadpole.trace(
        step,
        logits=("float16", ["n", vocabulary]),
        history=("int64", ["n", "h"]),
        uniform=("float64", ["n"]),
        top_p=("float64", ["n"]),
        allowed=("int32", ["n", "words"]),
    )
    graph = tadpole.Graph.from_bytes(traced.to_bytes())
    assert "(in place)" in graph.describe()
    random = np.random.default_rng(4)
    for rows, seen in [(1, 0), (5, 9), (5, 9), (0, 3)]:
        inputs = {
            "logits": random.standard_normal((rows, 70)).astype(np.float16),
            "history": random.integers(-1, 70, (rows, seen)),
            "uniform": random.random(rows),
            "top_p": 1 - random.random(rows),
            "allowed": random.integers(-(2**31), 2**31, (rows, 3), np.int32),
        }
        for actual, expected in zip(graph.run(inputs), step(**inputs), strict=True):
            np.testing.assert_array_equal(actual, expected, strict=True)


def test_countless_rows_without_tokens_take_no_time():
    logits = np.empty((2**56, 0), np.float16)
    assert tadpole.filter_logits(logits, temperature=0.5).shape == logits.shape
    with pytest.raises(ValueError, match="top_p"):
        tadpole.filter_logits(logits, top_p=2)


def test_a_batch_larger_than_the_cache_is_filtered_as_its_rows_are():
    logits = np.random.default_rng(5).standard_normal((90, VOCABULARY), np.float32)
    filtered = tadpole.filter_logits(logits, top_k=50)
    np.testing.assert_array_equal(filtered, [tadpole.filter_logits(row, top_k=50) for row in logits])
