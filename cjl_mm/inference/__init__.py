"""Run and export trained models. torch is imported only to export, or to run on torch."""
