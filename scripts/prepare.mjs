import { build, install } from "./refresh.mjs";

install();
build();
