import * as rxjs from "rxjs";
import * as rx from "rx-assistant";
import * as kit from "rx-assistant/testing";
import { expect, it } from "vitest";
import kitTests from "./kitTests.cjs";

kitTests({ it, expect }, rxjs, rx, kit);
