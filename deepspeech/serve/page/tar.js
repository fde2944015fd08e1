// Writing a tar archive, in the ustar format.

const BLOCK = 512; // bytes
const AT = { name: 0, mode: 100, owner: 108, group: 116, size: 124, time: 136, checksum: 148, type: 156, magic: 257 };

// `files` are [name, blob] pairs. A name is ASCII, and under 100 characters.
export function tar(files) {
  const padding = size => new Uint8Array((BLOCK - size % BLOCK) % BLOCK);
  const parts = files.flatMap(([name, blob]) => [header(name, blob.size), blob, padding(blob.size)]);
  return new Blob([...parts, new Uint8Array(2 * BLOCK)], { type: "application/x-tar" });
}

function header(name, size) {
  const block = new Uint8Array(BLOCK), octal = (number, digits) => number.toString(8).padStart(digits, "0");
  const write = (field, text) => block.set(new TextEncoder().encode(text), AT[field]);
  write("name", name);
  write("mode", octal(0o644, 7));
  write("owner", octal(0, 7));
  write("group", octal(0, 7));
  write("size", octal(size, 11));
  write("time", octal(Math.floor(Date.now() / 1000), 11));
  write("type", "0");
  write("magic", "ustar\x0000");
  write("checksum", " ".repeat(8)); // as it counts in its own sum
  write("checksum", `${octal(block.reduce((sum, byte) => sum + byte), 6)}\0`);
  return block;
}
