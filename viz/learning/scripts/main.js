import { watchKeys } from "../../player/scripts/keys.js";
import { mount } from "../../player/scripts/mounting.js";
import { Playground } from "./playground.js";

mount(".glassgrad-playground[data-film]", (host, frame, data) => {
  const playground = new Playground(frame, data);
  watchKeys(host, () => playground.keys);
  return playground;
});
