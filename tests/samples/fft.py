import numpy as np

from pirtool.ops.notation.terms import pd
from tests.complex_samples import complexes
from tests.sampling import case, fixed, floats, ints, pir_program_case, weight

TWO_SIDED = "Paddle fails unless onesided is set"


def fft(type, x, axes, normalization="backward", forward=True, **attrs):
    return case(type, {"X": x}, axes=axes, normalization=normalization, forward=forward, **attrs)


def stft(batch, length, n_fft, dtype="float32", **attrs):
    inputs = {"X": floats(batch, length, dtype=dtype), "Window": floats(n_fft, dtype=dtype)}
    return case("stft", inputs, n_fft=n_fft, **attrs)


SAMPLES = [
    fft("fft_c2c", complexes(2, 5), [1]),
    fft("fft_c2c", complexes(3, 2, 4, dtype="complex128"), [2, 0], "forward", False),
    fft("fft_c2c", floats(4), [0]).fails("must be complex"),
    fft("fft_c2c", complexes(4), [-1]).fails("axes must be distinct and from 0"),
    fft("fft_r2c", floats(2, 6), [1], onesided=True),
    fft("fft_r2c", floats(5, 3, dtype="float64"), [1, 0], "ortho", False, onesided=True),
    fft("fft_r2c", floats(3, 4), [0, 1], "forward", onesided=False),
    fft("fft_r2c", floats(4), [0], "none", onesided=True).fails("normalization must be one of"),
    fft("fft_c2r", complexes(2, 4), [1], forward=False),
    fft("fft_c2r", complexes(3, 4, dtype="complex128"), [1, 0], "ortho", last_dim_size=5),
    fft("fft_c2r", complexes(4), [0], last_dim_size=9).fails("needs 5 points"),
    case("frame", {"X": floats(2, 10)}, frame_length=4, hop_length=4),
    case("frame", {"X": complexes(7, 2, 3)}, frame_length=3, hop_length=2, axis=0),
    case("frame", {"X": ints(6)}, frame_length=3, hop_length=1, axis=0),
    case("frame", {"X": floats(3)}, frame_length=4, hop_length=1).fails("frame_length must be from 1"),
    case("overlap_add", {"X": floats(2, 4, 3)}, hop_length=3),
    case("overlap_add", {"X": floats(3, 4, 2, 2, dtype="float64")}, hop_length=1, axis=0),
    case("overlap_add", {"X": floats(4, 3)}, hop_length=1, axis=1).fails("axis must be one of"),
    stft(2, 11, 4, hop_length=3, normalized=True, onesided=True),
    stft(1, 8, 5, "float64", hop_length=2, normalized=False, onesided=False)
    .expect(
        lambda x, window: np.fft.fft(np.stack([x[:, :5], x[:, 2:7]], -1) * window[:, None], axis=1),
        why=TWO_SIDED,
    )
    .skip("paddle-2.6.2", "paddle-3.0.0", "paddle-3.3.1", why=TWO_SIDED),
]

# Programs whose inputs and outputs are real, as a runtime without complex numbers needs.


def rfft(x, axes, normalization="backward", forward=True, onesided=True):
    return pd.fft_r2c(x, axes=axes, normalization=normalization, forward=forward, onesided=onesided)


def magnitudes(_, x):
    return [pd.abs(rfft(x, [1])), pd.abs(rfft(x, [2], "ortho")), pd.abs(rfft(x, [0], forward=False))]


def parts_of_spectra(_, x):
    half, whole = rfft(x, [2, 1], "forward"), rfft(x, [0], forward=False, onesided=False)
    mixed = pd.fft_c2c(pd.complex(x, x * x), axes=[2], normalization="ortho", forward=False)
    return [pd.real(half), pd.imag(half), pd.as_real(whole), pd.angle(mixed)]


def filtered(_, x, mask):
    spectrum = rfft(x, [0, 1]) * pd.as_complex(mask)
    spectrum = pd.conj(spectrum) * 0.5 + spectrum / pd.exp(pd.as_complex(mask))
    back = {"axes": [0, 1], "normalization": "backward", "forward": False}
    return [pd.fft_c2r(spectrum, **back), pd.fft_c2r(spectrum, **back, last_dim_size=7)]


def spectrogram(_, x, window):
    spectra = pd.stft(x, window, n_fft=6, hop_length=2, normalized=False, onesided=True)
    frames = pd.fft_c2r(spectra, axes=[1], normalization="backward", forward=False)
    return [pd.abs(pd.transpose(spectra, perm=[0, 2, 1])), pd.overlap_add(frames, hop_length=2)]


SAMPLES += [
    pir_program_case("magnitudes", magnitudes, x=floats(3, 5, 4)),
    pir_program_case("parts_of_spectra", parts_of_spectra, x=floats(3, 5, 4)),
    pir_program_case("filtered", filtered, x=fixed(floats(3, 6)), mask=floats(3, 4, 2)),
    pir_program_case("spectrogram", spectrogram, x=floats(2, 13), window=weight(floats(6))),
    case("overlap_add", {"X": floats(3, 4, 2)}, hop_length=3, axis=0),
]


def random_sample(rng):
    def flag():
        return rng.random() < 0.5

    shape = [rng.randint(2, 6) for _ in range(rng.randint(1, 3))]
    real, wide = rng.choice([("float32", "complex64"), ("float64", "complex128")])
    axes = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
    how = axes, rng.choice(["backward", "ortho", "forward"]), flag()
    axis, hop, x = rng.choice([0, -1]), rng.randint(1, 2), floats(*shape, dtype=real)
    size = rng.choice([0, 2 * shape[axes[-1]] - 1, 2 * shape[axes[-1]] - 2])
    return rng.choice(
        [
            fft("fft_c2c", complexes(*shape, dtype=wide), *how),
            fft("fft_r2c", x, *how, onesided=flag()),
            fft("fft_c2r", complexes(*shape, dtype=wide), *how, last_dim_size=size),
            case("frame", {"X": x}, frame_length=rng.randint(1, shape[axis]), hop_length=hop, axis=axis),
            case("overlap_add", {"X": floats(3, *shape, dtype=real)}, hop_length=hop, axis=axis),
            stft(2, 9, shape[0], real, hop_length=hop, normalized=flag(), onesided=True),
        ]
    )
