package dev.ingot.compiler.viewer;

import com.google.gson.Gson;
import java.util.List;

/** WCAG's contrast ratio of a text on a page, against the nearest background behind it. */
record Contrast(String text, double ratio) {
  private static final String SCRIPT =
      """
      (() => {
        const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
        const luminance = colour => {
          pen.fillStyle = colour;
          pen.fillRect(0, 0, 1, 1);
          const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data]
              .map(level => level / 255)
              .map(level => level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
          return 0.2126 * r + 0.7152 * g + 0.0722 * b;
        };
        const behind = element => {
          const colour = getComputedStyle(element).backgroundColor;
          return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : colour;
        };
        return [...document.body.querySelectorAll('*')]
            .filter(element => element.checkVisibility())
            .filter(element => [...element.childNodes].some(child => child.data?.trim()))
            .map(element => {
              const [a, b] = [getComputedStyle(element).color, behind(element)].map(luminance);
              const ratio = (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
              return {text: element.textContent, ratio};
            });
      })()
      """;

  static List<Contrast> ofAllText(Browser browser) {
    return List.of(new Gson().fromJson(browser.evaluate(SCRIPT), Contrast[].class));
  }
}
