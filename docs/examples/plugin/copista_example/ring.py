"""An original to try the components on."""


def decide(rows):
    return (rows.x**2 + rows.y**2).between(0.2, 0.7)
