import { useLayoutEffect, useRef } from "preact/hooks";
import { radiusOf } from "./landmarks";
import type { Film, Point } from "./types";

const SIDE = 340; // canvas pixels
const FIELD = 0.35; // RMS radii: about 16 mm
const GAP = 12; // the cross leaves the point itself clear

interface Props {
  film: Film;
  image: ImageBitmap | null;
  at: Point;
  filter: string;
}

export function Magnifier({ film, image, at: [x, y], filter }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = FIELD * radiusOf(film);
  const height = width / film.aspect;

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || !image) return;
    context.clearRect(0, 0, SIDE, SIDE);
    context.imageSmoothingQuality = "high";
    context.drawImage(
      image,
      x + 0.5 - width / 2,
      y + 0.5 - height / 2,
      width,
      height,
      0,
      0,
      SIDE,
      SIDE,
    );
  }, [image, x, y, width, height]);

  const half = SIDE / 2;
  return (
    <div class="magnifier" role="img" aria-label="Magnifier">
      <canvas ref={canvas} width={SIDE} height={SIDE} style={{ filter }} />
      <svg viewBox={`${-half} ${-half} ${SIDE} ${SIDE}`}>
        <path d={`M${GAP} 0h40M${-GAP} 0h-40M0 ${GAP}v40M0 ${-GAP}v-40`} />
      </svg>
    </div>
  );
}
