#!/usr/bin/env python3
"""How well a model trained on the synthetic samples/ names real recordings of the same sounds."""

from pathlib import Path

from benchkit import SAMPLES, argument_parser, percent, print_table

import timbrel

REAL = {
    "kick": ["drums/kick"],
    "hihat": ["drums/hat_closed"],
    "clap": ["drums/clap", "body/hand_clap"],
    "violin": ["instruments/violin_bowed", "instruments/violin_section_bowed"],
    "bass": ["instruments/bass_bowed"],
}

if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--samples", type=Path, default=SAMPLES, help="the folder to train on")
    options = parser.parse_args()
    model = timbrel.train(options.samples)
    scores = {}
    for label, folders in REAL.items():
        for folder in folders:
            paths = sorted((options.data / folder).glob("*.flac"))[: 2 if options.quick else None]
            scores[folder] = [
                (
                    result.nearest == label,
                    result.label == label,
                    any(event.label == label for event in model.listen(path)),
                )
                for path, result in zip(paths, map(model.classify, paths), strict=True)
            ]
    scores["all"] = [clip for clips in scores.values() for clip in clips]
    print_table(
        "Real sounds named rightly by the model of samples/ (%)",
        ["Sounds", "Clips", "`nearest`", "`label`", "Heard by `listen`"],
        ([name, len(s), *map(percent, zip(*s, strict=True))] for name, s in scores.items()),
    )
