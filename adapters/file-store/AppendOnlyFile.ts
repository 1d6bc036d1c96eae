import * as fs from "node:fs";
import { dirname } from "node:path";
import { lockFile } from "./lockFile.js";

const OWNER_ONLY = 0o600;

/** A file that this object alone adds to, and in which a write happens whole or not at all. */
export class AppendOnlyFile {
  private readonly fd: number;
  private readonly inode: number;
  private readonly unlock: () => void;
  private size = 0;
  private isClosed = false;

  /** Opens and locks the file, creating it and its folders if need be. */
  constructor(private readonly path: string) {
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.fd = fs.openSync(path, "a+", OWNER_ONLY);
    try {
      const stats = fs.fstatSync(this.fd);
      if (!stats.isFile()) throw new Error("it is not a regular file");
      this.inode = stats.ino;
      this.unlock = lockFile(fs.realpathSync(path));
    } catch (error) {
      fs.closeSync(this.fd);
      throw error;
    }
  }

  /** The whole file. Call it once, before any change. */
  read(): Buffer {
    const bytes = fs.readFileSync(this.fd);
    this.size = bytes.length;
    return bytes;
  }

  /** Takes away the access of other users, if the file is ours. */
  makePrivate(): void {
    const { uid, mode } = fs.fstatSync(this.fd);
    if (uid === process.getuid?.() && mode & 0o077) fs.fchmodSync(this.fd, OWNER_ONLY);
  }

  /** Moves the file's last bytes, which `read` gave, to a line of their own in `PATH.torn`. */
  setAside(tail: Buffer): void {
    fs.appendFileSync(`${this.path}.torn`, Buffer.concat([tail, Buffer.from("\n")]), { mode: OWNER_ONLY });
    this.assertUnchanged();
    fs.truncateSync(this.path, (this.size -= tail.length));
  }

  append(text: string): void {
    const bytes = Buffer.from(text);
    this.assertUnchanged();
    try {
      fs.writeFileSync(this.fd, bytes);
    } catch (error) {
      // A full disk takes part of a line, which the next line must not follow.
      fs.truncateSync(this.path, this.size);
      throw error;
    }
    this.size += bytes.length;
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.unlock();
    fs.closeSync(this.fd);
  }

  // An editor or Pi knows nothing of our lock.
  private assertUnchanged(): void {
    if (this.isClosed) throw new Error("it has been closed. Open it again with fileStore");
    const stats = fs.statSync(this.path, { throwIfNoEntry: false });
    if (!stats) throw new Error("it was moved or deleted while it was open");
    if (stats.ino !== this.inode || stats.size !== this.size) {
      throw new Error("another writer changed it while it was open");
    }
  }
}
