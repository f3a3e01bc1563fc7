"""python -m experiments.adaptation.video: the README's film of two Ants, damaged and rewired."""

import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageSequence

import metahebb
from experiments.adaptation import ANT

FILM = Path("docs/ant.gif")
ARMS = "plastic", "static"
SEED, CUT, REWIRED, STEPS, SIZE = 20, 150, 450, 750, 200
BODY = f"""
[bodies.cut-then-rewired]
edits = [
    {{ kind = "limb", target = "right_ankle_geom", value = 0.25, at = {CUT} }},
    {{ kind = "rewire", value = 7, at = {REWIRED} }},
    {{ kind = "reverse", at = {REWIRED} }},
]
"""
_SPEED_UP, _HEADING = 3, 22


def main() -> None:
    films = []
    with tempfile.TemporaryDirectory() as folder:
        (body := Path(folder, "body.toml")).write_text(BODY)
        for arm in ARMS:
            agent, out = ANT.out / arm / f"seed-{SEED}" / "agent.npz", Path(folder, f"{arm}.gif")
            metahebb.render(agent, [body], out=out, size=SIZE, probe={"steps": STEPS})
            with Image.open(out) as film:
                films.append([frame.convert("RGB") for frame in ImageSequence.Iterator(film)])
    (width, height), font = films[0][0].size, ImageFont.load_default(16)
    frames = []
    for index in range(0, max(map(len, films)), _SPEED_UP):
        frame = Image.new("RGB", (width * len(films), height + _HEADING), "white")
        for column, (name, panels) in enumerate(zip(ARMS, films, strict=True)):
            frame.paste(panels[min(index, len(panels) - 1)], (column * width, _HEADING))
            ImageDraw.Draw(frame).text((column * width + 4, 2), name, "black", font)
        frames.append(frame.quantize(96, dither=Image.Dither.NONE))
    frames[0].save(FILM, save_all=True, append_images=frames[1:], duration=100, loop=0)


if __name__ == "__main__":
    main()
