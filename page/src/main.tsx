import { render } from "preact";
import { App } from "./App";
import { Review } from "./review";
import "./style.css";

const review = new Review();
render(<App review={review} />, document.body);
void review.start();

// Another tab may have changed something meanwhile.
addEventListener("focus", () => void review.refresh());
addEventListener("beforeunload", (event) => review.hasUnsavedEdits && event.preventDefault());
