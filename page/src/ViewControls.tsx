import { LAYERS } from "./drawing";
import type { Viewer } from "./viewer";

export const DEFAULT_LOOK = {
  Brightness: 100,
  Contrast: 100,
  hasMarks: true,
  isInverted: false,
  layers: { Names: true, Ellipses: true, Planes: true, Tracing: true },
};
type Look = typeof DEFAULT_LOOK;

export const filterOf = (look: Look) =>
  `${look.isInverted ? "invert(1) " : ""}brightness(${look.Brightness}%) contrast(${look.Contrast}%)`;

interface Props {
  look: Look;
  onLook: (look: Look) => void;
  viewer: Viewer | null;
}

export function ViewControls({ look, onLook, viewer }: Props) {
  const reset = () => {
    onLook(DEFAULT_LOOK);
    viewer?.fit();
  };
  return (
    <footer>
      {(["Brightness", "Contrast"] as const).map((name) => (
        <label key={name}>
          {name}
          <input
            type="range"
            min={40}
            max={300}
            value={look[name]}
            onInput={(event) => onLook({ ...look, [name]: event.currentTarget.valueAsNumber })}
          />
        </label>
      ))}
      <label>
        <input
          type="checkbox"
          checked={look.isInverted}
          onChange={() => onLook({ ...look, isInverted: !look.isInverted })}
        />
        Invert
      </label>
      {LAYERS.map((name) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={look.layers[name]}
            onChange={() =>
              onLook({ ...look, layers: { ...look.layers, [name]: !look.layers[name] } })
            }
          />
          {name}
        </label>
      ))}
      <button onClick={reset}>Reset</button>
    </footer>
  );
}
