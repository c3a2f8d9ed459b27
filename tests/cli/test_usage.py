import pytest


@pytest.mark.parametrize("ranks", [1, 3])
def test_version_is_printed_once(ensift, ranks):
    run = ensift("--version", ranks=ranks)
    assert run.status == 0
    assert run.stdout.count("ensift ") == 1


@pytest.mark.parametrize("ranks", [1, 3])
def test_unknown_command_is_one_message(ensift, ranks):
    assert "unknown command 'trian'" in ensift("trian", "deck.toml", ranks=ranks).refusal
