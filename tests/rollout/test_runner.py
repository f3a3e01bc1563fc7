from hypothesis import given
from hypothesis import strategies as st

from metahebb.rollout.runner import cut


@given(st.integers(1, 3000), st.sampled_from([1, 4, 32]), st.integers(1, 40), st.integers(1, 999))
def test_blocks_cover_each_episode_once_and_feed_every_worker(episodes, width, workers, most):
    spans = cut(episodes, width, workers, max(1, width // 2), most)
    assert [episode for span in spans for episode in span] == list(range(episodes))
    assert max(map(len, spans)) <= min(most, -(-episodes // workers))
