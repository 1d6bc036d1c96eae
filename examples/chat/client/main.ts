import { bootstrapApplication } from "@angular/platform-browser";
import { App } from "./App";

// Angular 21 is zoneless by default: signals alone tell it what to draw.
bootstrapApplication(App).catch(console.error);
