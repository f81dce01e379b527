import { serveJobs } from "../system/thread-jobs.ts";
import { spanJobs } from "./span-file.ts";

serveJobs(spanJobs);
