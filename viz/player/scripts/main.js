import { watchKeys } from "./keys.js";
import { mount } from "./mounting.js";
import { Player } from "./player.js";

mount(".glassgrad-player[data-film]", (host, frame, film) => {
  const player = new Player(frame, frame, film);
  watchKeys(host, () => player.keys);
  return player;
});
