from cjl_mm import Detector, Result
from cjl_mm.io import ATLAS_IMAGE

detector = Detector()  # the default model
# The film is a path, an array or a PIL image, and the spacing is in millimetres per pixel.
result = detector(ATLAS_IMAGE, spacing=0.25)
print("Sella lies at", result["S"].x, result["S"].y)
for measured in result.measurements[:3]:
    print(measured.name, measured.value, measured.unit)

result.save("atlas.json")
print(Result.load("atlas.json").points.shape)
