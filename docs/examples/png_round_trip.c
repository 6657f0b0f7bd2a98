/* Writes a PNG to memory with stb, and reads it back. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { SIDE = 16, CHANNELS = 3 };

int main(void) {
  unsigned char pixels[SIDE * SIDE * CHANNELS];
  for (size_t i = 0; i < sizeof pixels; i++)
    pixels[i] = (unsigned char)(i * i / 7);
  int size;
  unsigned char *png = stbi_write_png_to_mem(pixels, 0, SIDE, SIDE, CHANNELS, &size);
  if (!png)
    return 1;
  int width;
  int height;
  unsigned char *copy = stbi_load_from_memory(png, size, &width, &height, NULL, CHANNELS);
  int status = !copy ? 2 : memcmp(copy, pixels, sizeof pixels) != 0 ? 3 : 0;
  free(copy);
  free(png);
  return status;
}
