"""Reads plate.ini, and writes the plate's temperature after each of 20 minutes to outputs.txt."""

import configparser

AIR = 293.0
STEFAN_BOLTZMANN = 5.670e-8

settings = configparser.ConfigParser()
settings.read("plate.ini")
plate = {name: float(value) for name, value in settings["plate"].items()}

kelvin = plate["start"]
with open("outputs.txt", "w") as outputs:
    for second in range(1, 1201):
        radiated = plate["emissivity"] * STEFAN_BOLTZMANN * (kelvin**4 - AIR**4)
        kelvin -= (plate["convection"] * (kelvin - AIR) + radiated) / plate["capacity"]
        if second % 60 == 0:
            print(f"{kelvin:.3f}", file=outputs)
