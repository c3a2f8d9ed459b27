"""Solutions of known PDEs by Fourier series, which share nothing with the program's own differences."""

import h5py
import numpy as np


class Grid:
    """A periodic box with `points` points along each axis."""

    def __init__(self, *points, length=2 * np.pi):
        self.axes = [np.arange(n) * length / n for n in points]
        self.x = np.meshgrid(*self.axes, indexing="ij")
        waves = [2 * np.pi / length * np.fft.fftfreq(n, 1 / n) for n in points]
        self.ik = [1j * k for k in np.meshgrid(*waves, indexing="ij")]
        self.laplacian = sum(ik**2 for ik in self.ik)
        self.space = tuple(range(-len(points), 0))

    def to_waves(self, u):
        return np.fft.fftn(u, axes=self.space)

    def to_values(self, waves):
        return np.fft.ifftn(waves, axes=self.space).real

    def d(self, u, axis):
        return self.to_values(self.ik[axis] * self.to_waves(u))

    def random(self, wavenumber, seed):
        """A smooth field of unit standard deviation."""
        white = np.random.default_rng(seed).standard_normal(self.x[0].shape)
        u = self.to_values(self.to_waves(white) * np.exp(self.laplacian / (2 * wavenumber**2)))
        return u / u.std()

    def solve(self, start, times, linear, nonlinear=None, substeps=4):
        """u_t = linear u + nonlinear(u), by Runge-Kutta with an integrating factor; time comes first."""
        h = (times[1] - times[0]) / substeps
        half = np.exp(linear * h / 2)
        v = self.to_waves(start)
        if nonlinear is None:
            return np.array([self.to_values(v * np.exp(linear * t)) for t in times])

        def push(waves):
            return h * self.to_waves(nonlinear(self.to_values(waves)))

        frames = [start]
        for _ in times[1:]:
            for _ in range(substeps):
                a = push(v)
                b = push(half * (v + a / 2))
                c = push(half * v + b / 2)
                d = push(half * (half * v + c))
                v = half * (half * (v + a / 6) + (b + c) / 3) + d / 6
            frames.append(self.to_values(v))
            v = self.to_waves(frames[-1])
        return np.array(frames)

    def datasets(self, times, **fields):
        return {"t": times, **dict(zip("xyz", self.axes)), **fields}


def viscous_burgers():
    grid, t = Grid(192), np.linspace(0, 2, 121)
    u = grid.solve(grid.random(2, 1), t, 0.06 * grid.laplacian, lambda u: -u * grid.d(u, 0))
    return grid.datasets(t, u=u), {"u": {"u*u_x": -1, "u_xx": 0.06}}


def kuramoto_sivashinsky():
    grid, t = Grid(192, length=60), np.linspace(0, 80, 241)
    linear = -grid.laplacian - grid.laplacian**2
    u = grid.solve(grid.random(0.5, 2), t, linear, lambda u: -u * grid.d(u, 0), substeps=16)
    return grid.datasets(t, u=u), {"u": {"u*u_x": -1, "u_xx": -1, "u_xxxx": -1}}


def advection_diffusion(points=(64, 56)):
    grid, t = Grid(*points), np.linspace(0, 2, 50)
    linear = -0.8 * grid.ik[0] + 0.5 * grid.ik[1] + 0.05 * grid.laplacian
    u = grid.solve(grid.random(2.5, 3), t, linear)
    return grid.datasets(t, u=u), {"u": {"u_x": -0.8, "u_y": 0.5, "u_xx": 0.05, "u_yy": 0.05}}


def reaction_diffusion(points=64, frames=60):
    """A spiral wave of the lambda-omega system, settling from a disturbed start."""
    grid, t = Grid(points, points, length=20), np.linspace(0, 6, frames)
    z = grid.x[0] - 10 + 1j * (grid.x[1] - 10)
    w = np.tanh(abs(z)) * np.exp(1j * (np.angle(z) - abs(z)) - (abs(z) / 8) ** 8)

    def reaction(fields):
        u, v = fields
        return np.array([u + (u**2 + v**2) * (v - u), v - (u**2 + v**2) * (u + v)])

    u, v = grid.solve(np.array([w.real, w.imag]), t, 0.1 * grid.laplacian, reaction, 2).swapaxes(0, 1)
    truth = {
        "u": {"u": 1, "u^3": -1, "u*v^2": -1, "u^2*v": 1, "v^3": 1, "u_xx": 0.1, "u_yy": 0.1},
        "v": {"v": 1, "u^3": -1, "u*v^2": -1, "u^2*v": -1, "v^3": -1, "v_xx": 0.1, "v_yy": 0.1},
    }
    return grid.datasets(t, u=u, v=v), truth


def vector_burgers():
    grid, t = Grid(64, 64), np.linspace(0, 1, 40)

    def transport(fields):
        return -fields[0] * grid.d(fields, 0) - fields[1] * grid.d(fields, 1)

    start = 0.6 * np.array([grid.random(1.5, 4), grid.random(1.5, 5)])
    u, v = grid.solve(start, t, 0.1 * grid.laplacian, transport, 2).swapaxes(0, 1)
    truth = {
        "u": {"u*u_x": -1, "u_y*v": -1, "u_xx": 0.1, "u_yy": 0.1},
        "v": {"u*v_x": -1, "v*v_y": -1, "v_xx": 0.1, "v_yy": 0.1},
    }
    return grid.datasets(t, u=u, v=v), truth


def anisotropic_heat():
    grid, t = Grid(24, 22, 20), np.linspace(0, 1, 20)
    x, y, z = grid.ik
    u = grid.solve(grid.random(1.5, 6), t, 0.3 * x * x + 0.2 * y * y + 0.1 * z * z + 0.15 * x * y - z)
    return grid.datasets(t, u=u), {"u": {"u_xx": 0.3, "u_yy": 0.2, "u_zz": 0.1, "u_xy": 0.15, "u_z": -1}}


def save(path, datasets, noise=0.0, seed=0):
    """Adds noise of that share of each field's root mean square."""
    random = np.random.default_rng(seed)
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            level = noise * np.sqrt(np.nanmean(values**2)) if values.ndim > 1 else 0
            file[name] = values + level * random.standard_normal(values.shape)
    return path
