package org.prephrase.omegat;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Scanner;

import org.omegat.util.StaticUtils;

/** Calls the Prephrase daemon on this machine. */
final class Daemon {
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final int CONNECT_MILLISECONDS = 5_000;
    private static final int READ_MILLISECONDS = 60_000;

    private Daemon() {
    }

    /** Gives the reply's translation and explanation. An exception's message is fit to show. */
    static Map<String, String> translate(String source, String target, String text)
            throws IOException {
        Properties settings = settings();
        String port = settings.getProperty("port", "8500").trim();
        String request = "source=" + encode(source) + "&target=" + encode(target) + "&text="
                + encode(text) + "&key=" + encode(settings.getProperty("token", "").trim());
        Map<String, String> reply;
        try {
            reply = post(new URL("http", "127.0.0.1", Integer.parseInt(port),
                    "/omegat/v1/translate"), request);
        } catch (ConnectException error) {
            throw new IOException("Prephrase is not running on port " + port
                    + ".\nStart it with this command: prephrase serve --background");
        } catch (SocketTimeoutException error) {
            throw new IOException("Prephrase gave no answer within a minute.");
        } catch (IOException | IllegalArgumentException error) {
            reply = new HashMap<>();
        }
        if (reply.containsKey("error")) {
            throw new IOException("Prephrase cannot translate this:\n" + reply.get("error"));
        }
        if (!reply.containsKey("translation")) {
            throw new IOException("Prephrase gave no usable answer on port " + port
                    + ".\nTo find the cause, run: prephrase doctor");
        }
        return reply;
    }

    /** Read for each segment, so that a new setup needs no restart of OmegaT. */
    private static Properties settings() throws IOException {
        Properties settings = new Properties();
        File file = new File(StaticUtils.getConfigDir(), "prephrase.properties");
        if (file.exists()) {
            try (InputStream input = new FileInputStream(file)) {
                settings.load(input);
            }
        }
        return settings;
    }

    private static Map<String, String> post(URL url, String request) throws IOException {
        // Neither a proxy nor a redirect may take the text off this machine.
        HttpURLConnection connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        connection.setInstanceFollowRedirects(false);
        connection.setConnectTimeout(CONNECT_MILLISECONDS);
        connection.setReadTimeout(READ_MILLISECONDS);
        connection.setRequestProperty("Content-Type", FORM);
        connection.setDoOutput(true);
        try (OutputStream output = connection.getOutputStream()) {
            output.write(request.getBytes("UTF-8"));
        }
        Map<String, String> fields = new HashMap<>();
        boolean failed = connection.getResponseCode() >= 400;
        InputStream input = failed ? connection.getErrorStream() : connection.getInputStream();
        if (input != null) {
            try (Scanner scanner = new Scanner(input, "UTF-8").useDelimiter("&")) {
                while (scanner.hasNext()) {
                    String[] field = scanner.next().split("=", 2);
                    fields.put(field[0], URLDecoder.decode(field[field.length - 1], "UTF-8"));
                }
            }
        }
        return fields;
    }

    private static String encode(String text) throws IOException {
        return URLEncoder.encode(text, "UTF-8");
    }
}
