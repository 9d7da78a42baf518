from cjl_mm import Detector, Result
from cjl_mm.io import ATLAS_IMAGE

result = Detector()(ATLAS_IMAGE, spacing=0.25)  # a path or an array
print("Sella lies at", result["S"].x, result["S"].y)
for measured in result.measurements[:3]:
    print(measured.name, measured.value, measured.unit)

result.save("atlas.json")
print(Result.load("atlas.json").points.shape)
