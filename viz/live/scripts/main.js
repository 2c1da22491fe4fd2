import { watchKeys } from "../../player/scripts/keys.js";
import { mount } from "../../player/scripts/mounting.js";
import { livePlayer } from "./bench.js";

mount(".glassgrad-player[data-film]", (host, frame, film) => {
  const player = livePlayer(frame, frame, film);
  watchKeys(host, () => player.keys);
  return player;
});
