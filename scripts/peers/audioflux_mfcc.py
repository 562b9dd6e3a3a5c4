"""audioFlux's bare MFCC of one file, at Timbrel's 125 frames a second. It classifies nothing.

audioflux_mfcc.py FILE
"""

import sys

import audioflux
import soundfile

if __name__ == "__main__":
    with soundfile.SoundFile(sys.argv[1]) as file:
        bands = audioflux.MelSpectrogram(
            num=64, samplate=file.samplerate, radix2_exp=10, slide_length=file.samplerate // 125
        )
        for block in file.blocks(60 * file.samplerate, dtype="float32"):
            print(bands.mfcc(bands.spectrogram(block), cc_num=20).shape)
