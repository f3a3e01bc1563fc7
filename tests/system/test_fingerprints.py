from pathlib import Path

from metahebb.system.fingerprints import ABSENT, fingerprint


def test_only_a_texts_line_ends_are_no_change():
    def of(content):
        Path("file").write_bytes(content)
        return fingerprint(Path("file"))

    assert of(b"a\r\nb") == of(b"a\nb") != of(b"a\nc")
    assert of(b"\0\r\n") != of(b"\0\n")


def test_a_listing_changes_with_the_names_in_it():
    listing = Path("levels/**")
    assert fingerprint(listing) == ABSENT
    Path("levels/hard").mkdir(parents=True)
    Path("levels/1.txt").touch()
    one = fingerprint(listing)
    Path("levels/.DS_Store").touch()
    assert fingerprint(listing) == one
    Path("levels/hard/2.txt").touch()
    assert fingerprint(listing) != one
