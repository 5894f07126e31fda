"""This client has no idempotent producer. Its guard against repeats is `Stream-Seq`."""

import asyncio
import json

import pytest
from durable_streams import AsyncDurableStream, DurableStream, DurableStreamError, SeqConflictError

from thread import by, chat


def test_an_append_is_stamped_with_its_caller(thread, ada, scout):
    with thread.connect(ada) as as_ada, thread.connect(scout) as as_scout:
        first = as_ada.append(chat("Ready?"))
        as_scout.append(chat("Ready."))

    assert thread.read(ada) == by(ada, "Ready?") + by(scout, "Ready.")
    assert thread.read(ada, first.next_offset) == by(scout, "Ready.")


def test_appends_that_the_client_batches_become_an_entry_each_in_order(thread, ada):
    texts = ["1", "2", "3", "4", "5"]

    async def append_all():
        async with await AsyncDurableStream.connect(thread.url, headers=ada.headers) as handle:
            return await asyncio.gather(*(handle.append(chat(text)) for text in texts))

    results = asyncio.run(append_all())

    # Appends that share a request share its offset.
    assert len({result.next_offset for result in results}) < len(texts)
    assert thread.read(ada) == by(ada, *texts)


def test_a_retry_with_the_same_seq_is_not_stored_even_after_a_restart(server, thread, ada):
    with thread.connect(ada) as handle:
        handle.append(chat("1"), seq="001")
        server.restart()

        with pytest.raises(SeqConflictError):
            handle.append(chat("1"), seq="001")
        handle.append(chat("2"), seq="002")

    assert thread.read(ada) == by(ada, "1", "2")


def test_a_runtime_fact_is_refused_with_its_tier(thread, ada):
    with thread.connect(ada) as handle, pytest.raises(DurableStreamError) as refusal:
        handle.append({"type": "signal.dispatch.completed"})

    assert refusal.value.status == 403
    assert json.loads(refusal.value.details)["tier"] == "runtime_fact"
    assert thread.read(ada) == []


def test_creating_or_deleting_a_stream_answers_405(thread, ada):
    thread.post(ada, "kept")

    with pytest.raises(DurableStreamError) as creating:
        DurableStream.create(thread.url, headers=ada.headers, content_type="application/json")
    with pytest.raises(DurableStreamError) as deleting:
        DurableStream.delete_static(thread.url, headers=ada.headers)

    assert (creating.value.status, deleting.value.status) == (405, 405)
    assert thread.read(ada) == by(ada, "kept")
