"""A program that decodes one pickled dataset, so that a decoder's crash costs only that film.

It reads standard input and writes an array to the file that its argument names. It imports nothing
of cjl_mm, so that it starts quickly.
"""

import pickle
import sys

import numpy as np

if __name__ == "__main__":
    np.save(sys.argv[1], pickle.load(sys.stdin.buffer).pixel_array)
