import numpy as np

from metahebb.reports.figures import principal_components


def test_principal_components_of_an_ellipse():
    angle = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 2)))[0].T
    points = np.stack([2 * np.cos(angle), np.sin(angle)], 1) @ basis + 5
    coordinates, shares = principal_components(points, 3)
    np.testing.assert_allclose(shares, [0.8, 0.2, 0], atol=1e-9)
    np.testing.assert_allclose(np.abs(coordinates[:, 0]), np.abs(2 * np.cos(angle)), atol=1e-9)
