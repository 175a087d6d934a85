import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/**
 * Asks the AI a question, and keeps it in the store. Needs only a JDK, 17 or later:
 *
 * <pre>
 * export DBWAPI_TOKEN=$(dbwapi gateway add my_mod | awk 'END {print $NF}')
 * dbwapi gateway grant my_mod my_mod
 * java AskTheBridge.java http://127.0.0.1:8765/v1 "Name a village"
 * </pre>
 *
 * A mod would use sendAsync, to keep off the server's thread, and the game's Gson for JSON.
 */
public class AskTheBridge {
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length != 2) {
            System.err.println("Usage: java AskTheBridge.java <base URL> <question>");
            System.exit(2);
        }
        String base = args[0];
        String question = asJson(args[1]);

        String chat = """
            {"model": "auto", "messages": [{"role": "user", "content": %s}]}
            """.formatted(question);
        System.out.println(send("POST", base + "/chat/completions", chat));

        String place = base + "/store/my_mod/global/last_question";
        send("PUT", place, question);
        System.out.println(send("GET", place, ""));
    }

    private static String send(String method, String url, String json)
            throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
            .header("Authorization", "Bearer " + System.getenv("DBWAPI_TOKEN"))
            .header("Content-Type", "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(json))
            .timeout(Duration.ofMinutes(5)) // It may queue, and then try several models.
            .build();
        HttpResponse<String> response = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 400) {
            throw new IOException("HTTP " + response.statusCode() + ": " + response.body());
        }
        return response.body();
    }

    private static String asJson(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            boolean isPlain = c >= ' ' && c != '"' && c != '\\';
            json.append(isPlain ? String.valueOf(c) : "\\u%04x".formatted((int) c));
        }
        return json.append('"').toString();
    }
}
