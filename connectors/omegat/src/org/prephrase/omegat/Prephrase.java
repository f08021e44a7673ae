package org.prephrase.omegat;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

import javax.swing.JCheckBoxMenuItem;
import javax.swing.SwingUtilities;

import org.omegat.core.Core;
import org.omegat.core.CoreEvents;
import org.omegat.core.events.IProjectEventListener.PROJECT_CHANGE_TYPE;
import org.omegat.gui.exttrans.IMachineTranslation;
import org.omegat.util.Language;
import org.omegat.util.Preferences;

/** The plugin. It uses only what OmegaT 3.6 and 6 have in common; their base classes differ. */
public final class Prephrase implements IMachineTranslation {
    private static final String ENABLED = "allow_prephrase_translate";

    private final JCheckBoxMenuItem menuItem = new JCheckBoxMenuItem(getName(), isEnabled());
    private final AtomicInteger latestRequest = new AtomicInteger();
    private Banner banner;

    public static void loadPlugins() {
        Core.registerMachineTranslationClass(Prephrase.class);
    }

    public static void unloadPlugins() {
    }

    public Prephrase() {
        menuItem.addActionListener(event -> setEnabled(menuItem.isSelected()));
        if (Core.getMainWindow() != null && Core.getMainWindow().getMainMenu() != null) {
            Core.getMainWindow().getMainMenu().getMachineTranslationMenu().add(menuItem);
        }
        CoreEvents.registerProjectChangeListener(change -> {
            if (change == PROJECT_CHANGE_TYPE.CLOSE) {
                startAfresh();
            }
        });
    }

    @Override
    public String getName() {
        return "Prephrase";
    }

    @Override
    public boolean isEnabled() {
        return Preferences.isPreferenceDefault(ENABLED, true);
    }

    /** Also called by the preferences window of OmegaT 6. */
    public void setEnabled(boolean enabled) {
        Preferences.setPreference(ENABLED, enabled);
        menuItem.setSelected(enabled);
        startAfresh();
    }

    @Override
    public String getTranslation(Language source, Language target, String text) {
        int request = startAfresh();
        try {
            Map<String, String> reply = Daemon.translate(source.toString(), target.toString(), text);
            onBanner(request, shown -> shown.showNote(reply.get("explanation")));
            return reply.get("translation");
        } catch (IOException error) {
            onBanner(request, shown -> shown.showError(error.getMessage()));
            return null;
        }
    }

    /** Nothing is kept here: the daemon may have found a better translation since. */
    @Override
    public String getCachedTranslation(Language source, Language target, String text) {
        startAfresh();
        return null;
    }

    private int startAfresh() {
        int request = latestRequest.incrementAndGet();
        onBanner(request, Banner::clear);
        return request;
    }

    /** A late answer must not explain a segment that the translator has left. */
    private void onBanner(int request, Consumer<Banner> change) {
        SwingUtilities.invokeLater(() -> {
            if (request == latestRequest.get() && Core.getMachineTranslatePane() != null) {
                if (banner == null) {
                    banner = new Banner();
                }
                change.accept(banner);
            }
        });
    }
}
